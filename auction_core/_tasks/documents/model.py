"""The models of labelled texts: a class, or a number, for each row."""

from auction_core._tasks.documents.config import DocumentConfig, RatingConfig
from auction_core._tasks.rows.classifier import TextClassifier
from auction_core._tasks.rows.text_model import TextModel


class DocumentModel(TextClassifier):
    """Gives each text a label."""

    _config_type = DocumentConfig


class RatingModel(TextModel):
    """Gives each text a number, within the range of the training ratings."""

    _config_type = RatingConfig

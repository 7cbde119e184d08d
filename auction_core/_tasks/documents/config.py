"""The keys that only the configs of labelled texts have."""

from typing import Literal

from pydantic import Field, PositiveFloat

from auction_core._api.plugin import Group
from auction_core._config.schema import Tokenized
from auction_core._tasks.rows.config import Abstention, Names, ResponseOptions, RowConfig, TableData


class DocumentData(TableData):
    text: Names | None = Field(
        default=None, description="The columns of text, as against factors. By default, detected."
    )


class BlendOptions(Abstention, ResponseOptions):
    """The `model` section."""

    family: Literal["binomial", "multinomial"] = "multinomial"
    """Labels are classes even if they are numbers. Two classes are always binomial."""
    classifier: Group | None = None
    """A classifier in `features` to use alone, with no auction."""
    ridge: PositiveFloat | Literal["auto"] = 4.0
    """The final fit's penalty on the terms that are not a classifier's scores. With `auto`, each
    term gets the one that makes the training rows likeliest."""
    scope: Group | None = None
    """A group of vectors. Confidence falls on a text whose vector is unlike those of training."""


class DocumentConfig(Tokenized, RowConfig):
    data: DocumentData = DocumentData()
    model: BlendOptions = BlendOptions()


class RatingOptions(BlendOptions):
    """The `model` section."""

    family: Literal["gaussian"] = "gaussian"  # type: ignore[assignment]
    """A rating is a number."""
    abstain: Literal[0] = 0
    """Only a classifier that gives one label can abstain."""


class RatingConfig(DocumentConfig):
    model: RatingOptions = RatingOptions()

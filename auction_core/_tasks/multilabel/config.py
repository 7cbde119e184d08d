"""The keys of a config for several labels."""

from typing import Literal, Self

from pydantic import Field, model_validator

from auction_core._formats.options import GridOptions
from auction_core._tasks.documents.config import BlendOptions, DocumentConfig, DocumentData
from auction_core._tasks.rows.texts import LABEL


class JoinedLabels(GridOptions):
    separator: str = Field(
        default=",", min_length=1, description="What joins the labels in one cell."
    )


class MultilabelData(JoinedLabels, DocumentData):
    @model_validator(mode="after")
    def _labels_are_text(self) -> Self:
        """Otherwise 1,2 could be read as a number."""
        self.kinds[self.target or LABEL] = "text"
        return self


class MultilabelOptions(BlendOptions):
    """The `model` section."""

    family: Literal["binomial"] = "binomial"
    """Each label is given or not."""
    abstain: Literal[0] = 0
    """A text that has none of the labels is given none."""


class MultilabelConfig(DocumentConfig):
    data: MultilabelData = Field(default_factory=MultilabelData)
    model: MultilabelOptions = MultilabelOptions()

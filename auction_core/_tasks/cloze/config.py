"""The keys that only a cloze config has."""

from typing import ClassVar

from pydantic import Field, field_validator

from auction_core._api.plugin import Group
from auction_core._config.schema import Data
from auction_core._formats.options import GridOptions
from auction_core._model.next_word import NORMAL
from auction_core._tasks.documents.config import BlendOptions, DocumentConfig


class ClozeData(GridOptions, Data):
    """The examples are made from raw text, so no column has a role."""

    force: ClassVar[tuple[str, ...]] = ()
    weight: ClassVar[None] = None


class ClozeOptions(BlendOptions):
    """The `model` section."""

    choices: tuple[str, ...] = ("of", "in", "to", "for", "on", "with")
    """The words that a blank may hold. The case of letters is ignored."""
    states: Group | None = None
    """The group with the state of the word before a blank, through which words are suggested."""
    reach: int = Field(default=8, ge=1)
    """How many tokens to keep on either side of a blank in training."""
    max_tokens: int = Field(default=2_000_000, ge=1)
    """Stop reading the text after about so many tokens."""
    vocabulary: int = Field(default=30_000, ge=1)
    """How many of the text's commonest words can be suggested."""

    @field_validator("choices")
    @classmethod
    def _distinct_words(cls, choices: tuple[str, ...]) -> tuple[str, ...]:
        for choice in choices:
            if (tokens := NORMAL.tokens(choice)) != [choice]:
                raise ValueError(f"a choice must be one token, and {choice!r} is {tokens}")
        if len(distinct := tuple(dict.fromkeys(NORMAL.normalize(choices)))) < 2:
            raise ValueError("give at least two different words")
        return distinct


class ClozeConfig(DocumentConfig):
    data: ClozeData = ClozeData()  # type: ignore[assignment]
    model: ClozeOptions = ClozeOptions()

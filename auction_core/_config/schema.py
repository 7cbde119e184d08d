"""The keys of a config. Each task adds its own `model` section."""

from pathlib import Path
from typing import Any

from pydantic import Field

from auction_core._engine.rules import Rules, Section, Terms
from auction_core._formats.options import FileOptions


class Use(Section):
    """A component and its options."""

    use: str
    """The component's kind. `auction plugins` lists them."""
    options: dict[str, Any] = Field(default_factory=dict)
    """The component's own options."""


class ExpertEntry(Terms, Use):
    """An entry in the `experts` section."""

    bidder: Use = Use(use="usual")
    """How it bids."""


class Data(FileOptions):
    """The `data` section: the training file, and how to read it."""

    train: Path | None = Field(default=None, description="The training file, if `fit` names none.")


class Config(Section):
    """A whole config."""

    task: str
    """What kind of data the model reads, and what it predicts."""
    dictionary: Path | None = None
    """The default for every featurizer that has a `dictionary` option."""
    data: Data = Data()
    auction: Rules = Rules.model_validate({})
    features: dict[str, Use] = Field(default_factory=dict)
    """Named groups of features. A group may build on those above it."""
    experts: dict[str, ExpertEntry] = Field(default_factory=dict)
    """The experts by name. Ties between bids go to the one that comes first."""

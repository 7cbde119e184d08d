"""The keys of a config. Each task adds its own `model` section."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from auction_core._api.plugin import Group
from auction_core._engine.rules import Rules, Seating, Section
from auction_core._formats.options import FileOptions
from auction_core._stats.methods import Method


class Use(Section):
    """A component and its options."""

    use: str
    """The component's kind. `auction plugins` lists them."""
    options: dict[str, Any] = Field(default_factory=dict)
    """The component's own options."""


class Tokenized(Section):
    """The key that every task on text has."""

    tokenizer: Use = Use(use="web.v2")
    """How raw text is split. The saved model keeps it."""


class ExpertEntry(Seating, Use):
    """An entry in the `experts` section."""

    bidder: Use = Use(use="usual")
    """How it bids."""


class Procedure(Rules):
    """The `auction` section."""

    test: Method = "robust"
    """The test. Only `robust` keeps the promise; the others are for comparison."""
    ridge: float = Field(1e-3, gt=0)
    """The penalty that keeps logistic coefficients finite in the fit that tests candidates."""
    sample: int | None = Field(None, ge=1000)
    """For classes, test on about this many rows, drawn by how badly they are fitted."""
    locked: tuple[Group, ...] = ()
    """Groups whose features enter first, with no test."""
    fallback: tuple[Group, ...] = ()
    """The groups that the remainder draws on."""
    remainder: bool = True
    """Keep what was refused as one shrunken, untested term, if it helps on held-out rows."""
    confirm: bool = True
    """End the fit by confirming which columns, words and rules matter. It changes no prediction."""
    seed: int = Field(0, ge=0)
    """Decides everything random in the run."""
    threads: int | None = Field(None, ge=1)
    """The most threads to compute with. By default, one for each core."""


class Data(FileOptions):
    """The `data` section: the training file, and how to read it."""

    train: Path | None = Field(default=None, description="The training file, if `fit` names none.")


class Config(Section):
    """A whole config."""

    task: str
    """What kind of data the model reads, and what it predicts."""
    dictionary: Path | None = None
    """The default for every featurizer that has a `dictionary` option."""
    unlabelled: Path | None = None
    """A file or a folder of text: the default for every featurizer with an `unlabelled` option."""
    private: bool = True
    """Keep out of a text model every address, long number and word of only one document."""
    rules: Path | dict[str, Any] | tuple[Path | dict[str, Any], ...] | None = None
    """A file of rules, a mapping from their names, or a list of these. They bid first."""
    data: Data = Data()
    auction: Procedure = Procedure.model_validate({})
    features: dict[str, Use] = Field(default_factory=dict)
    """Named groups of features. A group may build on those above it."""
    experts: dict[str, ExpertEntry] = Field(default_factory=dict)
    """The experts by name. Ties between bids go to the one that comes first."""

    def for_family(self) -> dict[tuple[str, str], Any]:
        """The keys that are set and that only some families take, with their values."""
        return {}

    @model_validator(mode="after")
    def _revisit_by_default(self) -> Self:
        for name, entry in self.experts.items():
            if self.auction.revisit and "revisit" not in entry.model_fields_set:
                self.experts[name] = entry.model_copy(update={"revisit": True})
        return self

    def chosen(self, key: str) -> Use | None:
        """The component that a key of the task's `model` section names, if it has that key."""
        choice = getattr(getattr(self, "model", None), key, None)
        return Use(use=choice) if isinstance(choice, str) else choice

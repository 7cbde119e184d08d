"""The three kinds of strategy that a plugin can supply."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, ClassVar, TypeAlias

from pydantic import BeforeValidator, Field

from auction_core._api.component import Component
from auction_core._api.feature import Feature
from auction_core._api.view import Verdict, View

GROUP_MARK = "names a group of features"

Group: TypeAlias = Annotated[str, GROUP_MARK]
"""The type of an option that names a group, so that a wrong name fails before any work."""

Groups: TypeAlias = Annotated[
    tuple[Group, ...],
    BeforeValidator(lambda names: (names,) if isinstance(names, str) else names),
    Field(min_length=1),
]
"""The type of an option that takes one group's name, or a list of them."""

Candidate: TypeAlias = Feature | tuple[Feature, ...]
"""What an expert offers. A block or a tuple is a bundle: one test, and one discovery."""


class Featurizer(Component):
    """Makes a named group of Features from the data's columns, or from earlier groups."""

    works_in_parts: ClassVar[bool] = True
    """False if its Features need all the rows at once. A fit in parts then refuses it at once."""

    marks_a_list: ClassVar[bool] = False
    """The first column of each Feature marks a list's entries, and is tested for the findings."""

    def features(self, view: View) -> Iterable[Feature]:
        """The group's Features, the most promising first."""
        raise NotImplementedError("a Featurizer must define features")


class Expert(Component):
    """Decides what to offer, and in what order. Define `start`, `react` or both.

    Generators may be endless. They are advanced once the expert wins a round, and then up to a
    block ahead, so one that reads `view.accepted` may see a model that is a few rounds old.
    """

    def start(self, view: View) -> Iterable[Candidate]:
        """The candidates that the expert begins with. If they have a length, bidders see it."""
        return ()

    def react(self, view: View, verdict: Verdict) -> Iterable[Candidate]:
        """More candidates, given the outcome of any expert's round."""
        return ()

    @property
    def heeds_refusals(self) -> bool:
        """False spares it the verdicts that it would ignore, which are nearly all."""
        return True


@dataclass(frozen=True, slots=True, kw_only=True)
class Account:
    """What a bidder knows about its expert."""

    wealth: float
    refusals: int = 0
    """Refusals in a row, since the expert's last acceptance."""
    remaining: int | None = None
    """Candidates left, counting the one to be offered now; None if their number is unknown."""


class Bidder(Component):
    """Decides how much of an expert's wealth to stake on its next candidate."""

    def bid(self, account: Account) -> float:
        """An amount of at least zero. The engine caps it at what the account can pay."""
        raise NotImplementedError("a Bidder must define bid")

    def _bid_on(self, wealth: float, refusals: int, remaining: int | None) -> float:
        return self.bid(Account(wealth=wealth, refusals=refusals, remaining=remaining))

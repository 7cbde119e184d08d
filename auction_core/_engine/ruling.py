"""What the engine asks of whoever holds the rows: a ruling on each round that was paid for."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from auction_core._api.feature import Feature
from auction_core._engine.treasury import Lot
from auction_core._ledger import Outcome


class Ruling(NamedTuple):
    outcome: Outcome
    p_value: float = math.nan
    """NaN if the screen alone decided."""
    term: Feature | None = None
    """What a learned candidate became, if it was accepted."""
    p_bound: float = math.nan
    """Where there is no p-value, the level below which it was sure to be refused."""
    aside: bool = False
    """It was accepted, but stays out of the model that is tested against, so no expert hears."""


class Judge(Protocol):
    @property
    def version(self) -> int:
        """Counts the changes of the model, so that a price can tell whether it still holds."""

    @property
    def loss(self) -> float:
        """The model's mean loss, for the ledger."""

    def has_room(self) -> bool:
        """Whether memory allows the model to grow."""

    def prepare(self, lots: Sequence[Lot]) -> None:
        """Be told of the lots that are about to be ruled on, or dismissed."""

    def dismiss(self, lots: Sequence[Lot]) -> None:
        """Forget prepared lots whose rulings are already known."""

    def refusal(self, lot: Lot) -> Ruling | None:
        """What `rule` would say of a lot that was screened ahead, if the screen refuses it."""

    def rule(self, lots: Sequence[Lot], first_round: int) -> list[Ruling]:
        """Test prepared lots against the same model, and admit the accepted.

        A learned candidate comes alone.
        """

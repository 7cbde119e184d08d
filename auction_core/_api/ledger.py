"""The record of every round, kept in columns so that millions of rounds stay small."""

from array import array
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any

import numpy as np

from auction_core._api.feature import Feature

if TYPE_CHECKING:
    import pandas as pd


INTERRUPTED, NO_MEMORY, FAULT = "interrupted", "no memory", "plugin error"
"""The reasons for which an auction stops before its rules say so."""


class Outcome(IntEnum):
    REFUSED = 0
    ACCEPTED = 1
    SPANNED = 2
    """Constant, or already spanned by the model. It is not tested and costs nothing."""


_NUMBERS = ("pass", "expert", "outcome", "built_from", "bid", "level", "p_value", "payout", "loss")
_ORIGINS = ("data", "fit", "response")  # in the order of Feature._origin


class Ledger:
    """For each round: who won, what it offered, the bid, the verdict, and everyone's wealth."""

    def __init__(self, experts: Sequence[str]) -> None:
        self.experts = tuple(experts)
        self.candidates: list[str] = []
        self._index = {name: index for index, name in enumerate(experts)}
        self._numbers = array("d")
        self._wealth = array("d")

    def __len__(self) -> int:
        return len(self.candidates)

    def record(
        self,
        *,
        in_pass: int,
        expert: str,
        candidate: Feature,
        outcome: Outcome,
        bid: float,
        level: float,
        p_value: float,
        payout: float,
        loss: float,
        wealth: Sequence[float],
    ) -> None:
        """`wealth` is each expert's after the round, with spawned copies and sealed bids in it."""
        who = in_pass, self._index[expert], outcome, candidate._origin
        self.candidates.append(candidate.name)
        self._numbers.extend((*who, bid, level, p_value, payout, loss))
        self._wealth.extend(wealth)

    def arrays(self) -> dict[str, np.ndarray]:
        """The numeric columns by name, and `wealth` of shape (rounds, experts)."""
        numbers = np.array(self._numbers).reshape(len(self), len(_NUMBERS))
        wealth = np.array(self._wealth).reshape(len(self), len(self.experts))
        return {**dict(zip(_NUMBERS, numbers.T, strict=True)), "wealth": wealth}

    @classmethod
    def restore(
        cls, experts: Sequence[str], candidates: Sequence[str], arrays: Mapping[str, np.ndarray]
    ) -> "Ledger":
        ledger = cls(experts)
        ledger.candidates = list(candidates)
        numbers = np.column_stack([arrays[name] for name in _NUMBERS]).astype(float)
        wealth = arrays["wealth"].astype(float)
        if len(numbers) != len(ledger) or wealth.shape != (len(ledger), len(experts)):
            raise ValueError("the ledger's columns differ in length")
        ledger._numbers.frombytes(numbers.tobytes())
        ledger._wealth.frombytes(wealth.tobytes())
        return ledger

    def by_expert(self) -> list[dict[str, Any]]:
        """Each expert's rounds, acceptances, spending and final wealth."""
        columns = self.arrays()
        return [
            {
                "name": name,
                "rounds": int((mine := columns["expert"] == index).sum()),
                "accepted": int((columns["outcome"][mine] == Outcome.ACCEPTED).sum()),
                "spent": float(columns["bid"][mine].sum()),
                "wealth": float(columns["wealth"][-1, index]) if len(self) else 0.0,
            }
            for index, name in enumerate(self.experts)
        ]

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = self.arrays()

        def labels(name: str, choices: Sequence[str]) -> Any:
            return pd.Categorical.from_codes(columns[name].astype(int), list(choices))

        return pd.DataFrame(
            {
                "pass": columns["pass"].astype(int),
                "expert": labels("expert", self.experts),
                "candidate": self.candidates,
                "built_from": labels("built_from", _ORIGINS),
                "outcome": labels("outcome", [outcome.name.lower() for outcome in Outcome]),
                **{name: columns[name] for name in _NUMBERS[4:]},
                **{
                    f"wealth.{name}": columns["wealth"][:, i] for i, name in enumerate(self.experts)
                },
            },
            index=pd.RangeIndex(1, len(self) + 1, name="round"),
        )

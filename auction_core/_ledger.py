"""The record of every round, kept in columns so that millions of rounds stay small."""

from array import array
from collections.abc import Mapping, Sequence
from enum import IntEnum
from struct import Struct, pack
from typing import TYPE_CHECKING, Any

import numpy as np

from auction_core._api.feature import Column, Feature, Pick, columns_used
from auction_core._recipes.linear import Combine, HeldOut

if TYPE_CHECKING:
    import pandas as pd


INTERRUPTED, NO_MEMORY, FAULT = "interrupted", "no memory", "plugin error"
"""The reasons for which an auction stops before its rules say so."""


class Outcome(IntEnum):
    REFUSED = 0
    ACCEPTED = 1
    SPANNED = 2
    """Constant, or already spanned by the model. It is not tested and costs nothing."""


_AMOUNTS = ("bid", "level", "p_value", "p_bound", "payout", "loss")
_NUMBERS = ("pass", "expert", "outcome", "built_from", "reads", *_AMOUNTS)
_ROW = Struct(f"{len(_NUMBERS)}d")
_MOST_REMEMBERED = 200_000
_OPTIONAL = ("reads", "p_bound")  # Older files lack them.
_ORIGINS = ("data", "fit", "response")  # in the order of Feature._origin


class Ledger:
    """For each round: who won, what it offered, the bid, the verdict, and everyone's wealth."""

    def __init__(self, experts: Sequence[str]) -> None:
        self.experts = tuple(experts)
        self.candidates: list[str] = []
        self.reads: list[frozenset[str]] = []
        """Each distinct set of columns that a candidate read. `arrays()["reads"]` points here."""
        self._places: dict[frozenset[str], int] = {}
        self._place_of: dict[bytes, int] = {}
        self._known: dict[bytes, frozenset[str]] = {}
        self._index = {name: index for index, name in enumerate(experts)}
        self._numbers = array("d")
        self._wealth, self._wealth_layout = array("d"), f"{len(experts)}d"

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
        p_bound: float,
        payout: float,
        loss: float,
        wealth: Sequence[float],
    ) -> None:
        """`wealth` is each expert's after the round, with spawned copies and sealed bids in it."""
        if (place := self._place_of.get(candidate._digest)) is None:
            read = self._read_by(candidate)
            if (place := self._places.setdefault(read, len(self.reads))) == len(self.reads):
                self.reads.append(read)
            if len(self._place_of) < _MOST_REMEMBERED:
                self._place_of[candidate._digest] = place
        who, origin = self._index[expert], candidate._origin
        self.candidates.append(candidate.name)
        self._numbers.frombytes(
            _ROW.pack(
                in_pass, who, outcome, origin, place, bid, level, p_value, p_bound, payout, loss
            )
        )
        self._wealth.frombytes(pack(self._wealth_layout, *wealth))

    def _read_by(self, feature: Feature) -> frozenset[str]:
        """The columns that it reads other than through the fit. One of a block is `name#index`."""
        transform, inputs = feature.transform, feature.inputs
        if type(transform) is Combine:
            return frozenset()
        if type(transform) in (Column, HeldOut):
            return frozenset(columns_used([feature]))
        if type(transform) is Pick and type(block := inputs[0].transform) is Column:
            return frozenset(f"{block.name}#{at}" for at in transform.columns)
        for item in inputs:
            if item._digest not in self._known:
                self._known[item._digest] = self._read_by(item)
        found = [self._known[item._digest] for item in inputs]
        return found[0] if len(found) == 1 else frozenset().union(*found)

    def rounds_reading(self, column: str) -> np.ndarray | None:
        """Which rounds' candidates read the column, or None if the ledger is too old to know."""
        places = self.arrays()["reads"]
        if np.isnan(places).any():
            return None
        return np.isin(places, [at for at, read in enumerate(self.reads) if column in read])

    def arrays(self) -> dict[str, np.ndarray]:
        """The numeric columns by name, and `wealth` of shape (rounds, experts)."""
        numbers = np.array(self._numbers).reshape(len(self), len(_NUMBERS))
        wealth = np.array(self._wealth).reshape(len(self), len(self.experts))
        return {**dict(zip(_NUMBERS, numbers.T, strict=True)), "wealth": wealth}

    @classmethod
    def restore(
        cls,
        experts: Sequence[str],
        candidates: Sequence[str],
        arrays: Mapping[str, np.ndarray],
        reads: Sequence[Sequence[str]] = (),
    ) -> "Ledger":
        ledger = cls(experts)
        ledger.candidates = list(candidates)
        ledger.reads = list(map(frozenset, reads))
        arrays = {**dict.fromkeys(_OPTIONAL, np.full(len(candidates), np.nan)), **arrays}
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
                **{name: columns[name] for name in _AMOUNTS if name != "p_bound"},
                **{
                    f"wealth.{name}": columns["wealth"][:, i] for i, name in enumerate(self.experts)
                },
                "p_bound": columns["p_bound"],
            },
            index=pd.RangeIndex(1, len(self) + 1, name="round"),
        )

"""The table of a fit's rules, for people."""

from collections.abc import Mapping, Sequence
from typing import Any

from auction_core._model.rules import HARD
from auction_core._model.summary import aligned


def as_lines(rows: Sequence[Mapping[str, Any]], unit: str) -> list[str]:
    cells = [
        [
            row["name"],
            f"{row['fires']:,}",
            row["verdict"],
            "" if row["verdict"] == HARD else {True: "yes", False: "no", None: ""}[row["finding"]],
            "" if row["loss_change"] is None else f"{row['loss_change']:+.1%}",
        ]
        for row in rows
    ]
    return [
        *aligned(["rule", "fires", "verdict", "finding", "held-out loss"], cells, "<><<>"),
        f"`fires` counts {unit} in training. A finding matters given everything else.",
        "`held-out loss` is the change that the rule brings, so a fall is a gain.",
    ]

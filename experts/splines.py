"""The source expert that offers a feature's whole curve as one term."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field, PositiveInt

from auction_core import Expert, Feature, Groups, Sql, View
from experts._knots import GRID, evenly, knots_of
from experts._offers import features_of
from experts._pieces import Piece, PieceIndex, single_columns

_ROWS_PER_KNOT = 30


class Tents(Piece):
    """A column for each knot but the first: 1 there, and falling in a line to 0 at the next ones.

    Together they span the curves that are straight between the knots and flat beyond them.
    """

    kind = "tents.v1"
    knots: tuple[float, ...]

    def apply(self, x: np.ndarray) -> np.ndarray:
        peaks = np.eye(len(self.knots))[1:]
        return np.column_stack([np.interp(x, self.knots, peak) for peak in peaks])

    def to_sql(self, sql: Sql, x: Any) -> Any:
        return [sql.interp(x, self.knots, peak) for peak in np.eye(len(self.knots))[1:]]

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.knots) - 1

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"spline({inputs[0].name})"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return f"spline({inputs[0].name}) at {self.knots[index + 1]:.6g}"


class Splines(Expert):
    """Offer a linear spline in each feature of a group, as one bundle with knots at quantiles."""

    kind = "splines"
    group: Groups
    """The group, or a list of groups."""
    knots: int = Field(default=8, ge=1, lt=GRID)
    """How many inner knots. A table with few rows gets fewer."""
    limit: PositiveInt = 500
    """The most features to take from `group`."""

    def start(self, view: View) -> list[Feature]:
        pieces, splines = PieceIndex(view), []
        positions = evenly(min(self.knots, view.rows // _ROWS_PER_KNOT))
        for root in filter(
            pieces.is_graded, single_columns(features_of(view, self.group), self.limit)
        ):
            form = pieces.form(root)
            knots = sorted({*pieces.ends(root), *knots_of(view, form)[positions].tolist()})
            if len(knots) > 2:
                splines.append(Tents(knots=tuple(knots)).of(form))
        return splines


COMPONENTS = (Splines, Tents)

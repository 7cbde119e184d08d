"""The scavenger that bends the fit itself, as a single-index model does."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import Field

from auction_core import Expert, Feature, Transform, Verdict, View


class Powers(Transform):
    """Each column's square, cube and so on up to `degree`."""

    kind = "powers.v1"
    rowwise = True
    degree: int

    def apply(self, x: np.ndarray) -> np.ndarray:
        powers = [x]
        for _ in range(self.degree - 1):
            powers.append(powers[-1] * x)
        return np.column_stack(powers[1:])

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return inputs[0].width * (self.degree - 1)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"{inputs[0].name}^2" + f"..{self.degree}" * (self.degree > 2)

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        power, column = divmod(index, inputs[0].width)
        return f"{inputs[0][column].name}^{power + 2}"


class Calibration(Expert):
    """Offer powers of the fitted mean, as one bundle, each time the model has grown enough.

    Their test is approximate, and fails as the model's columns approach the rows, so they are
    offered only while the columns number at most the square root of the rows.
    """

    kind = "calibration"
    degree: int = Field(default=3, ge=2, le=5)
    """The highest power."""
    growth: float = Field(default=1.5, ge=1)
    """Offer again once the model has this many times the columns that it had the last time."""

    def start(self, view: View) -> Iterator[Feature]:
        return self._offer(view)

    def react(self, view: View, verdict: Verdict) -> Iterator[Feature] | tuple[()]:
        return self._offer(view) if verdict.accepted else ()

    def _offer(self, view: View) -> Iterator[Feature]:
        columns = sum(term.width for term in view.accepted if not term.uses_fit)
        last = view.state.get("columns", 0)
        if last < columns <= math.isqrt(view.rows) and columns >= self.growth * last:
            view.state["columns"] = columns
            yield Powers(degree=self.degree).of(view.fitted_mean)


COMPONENTS = (Calibration, Powers)

"""The scavenger that bends the fit itself, as a single-index model does."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from auction_core import Feature, Sql, Transform, View
from experts._of_the_fit import OfTheFit


class Powers(Transform):
    """Each column's square, cube and so on up to `degree`."""

    kind = "powers.v1"
    rowwise = True
    degree: int

    def apply(self, x: np.ndarray) -> np.ndarray:
        powers = [x]
        for _ in range(self.degree - 1):
            powers.append(powers[-1] * x)
        return powers[1] if self.degree == 2 and x.ndim == 2 else np.column_stack(powers[1:])

    def to_sql(self, sql: Sql, x: Any) -> Any:
        return [math.prod([each] * n) for n in range(2, self.degree + 1) for each in sql.columns(x)]

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return inputs[0].width * (self.degree - 1)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"{inputs[0].name}^2" + f"..{self.degree}" * (self.degree > 2)

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        power, column = divmod(index, inputs[0].width)
        return f"{inputs[0][column].name}^{power + 2}"


class Calibration(OfTheFit):
    """Offer powers of the fitted mean, as one bundle, each time the model has grown enough."""

    kind = "calibration"
    degree: int = Field(default=3, ge=2, le=5)
    """The highest power."""

    def _offers(self, view: View, terms: list[Feature]) -> list[Feature]:
        return [Powers(degree=self.degree).of(view.fitted_mean)]


COMPONENTS = (Calibration, Powers)

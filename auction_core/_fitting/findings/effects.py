"""Turns what a test estimated into a Finding: a contrast, its interval, and a curve."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy import special

from auction_core._fitting.findings import wording
from auction_core._fitting.findings.evidence import Evidence
from auction_core._fitting.findings.expansions import Expansion
from auction_core._fitting.findings.sums import Estimate
from auction_core._model.findings import Point
from auction_core._stats.discoveries import margin

_UNKNOWN = "its effect cannot be told apart from those of the other columns"
_VAGUE = 1e5  # A variance this many times that of an unrelated column means just that.


@dataclass(frozen=True)
class Effects:
    """Describes one piece of evidence. Each method gives fields of a Finding."""

    evidence: Evidence
    outcome: wording.Outcome
    level: float
    """The share of the time that an interval may miss."""

    def chosen(self) -> dict[str, Any]:
        """The plainest contrast that shows the effect."""
        found, aspect = self.evidence, self.evidence.aspect
        if found.product is not None:
            return self._of_product(found.product)
        fields, estimate, last = self.plain(), found.line, len(aspect.points) - 1
        if found.shape is not None and (found.bent or not _excludes_zero(fields)):
            marks = {*aspect.marks} if len({*aspect.marks}) > 3 else {0, *aspect.marks, last}
            curved = self._widest(found.shape, list(combinations(sorted(marks), 2)))
            if _excludes_zero(curved) or (found.bent and not _excludes_zero(fields)):
                fields, estimate = curved, found.shape
            elif found.bent:
                fields["sentence"], estimate = f"on average, {fields['sentence']}", found.shape
            fields["sentence"] += ", along a curve" * (found.bent and "effect" in fields)
        return fields | {"curve": self._curve(estimate)}

    def plain(self) -> dict[str, Any]:
        """A number's slope, or the level that differs most from the baseline."""
        aspect = self.evidence.aspect
        if aspect.ranks is not None:
            return self.slope()
        return self._widest(self.evidence.line, [(0, end) for end in range(1, len(aspect.points))])

    def slope(self) -> dict[str, Any]:
        """A number's effect for each unit. The sentence takes a round step of about its spread."""
        aspect, line = self.evidence.aspect, self.evidence.line
        points = np.array(aspect.points, float)
        if len(points) == 2:
            return self.between(line, 0, 1, self.level)
        low, high = _quartiles(aspect)
        weights = (aspect.at[-1, :1] - aspect.at[0, :1]) / (points[-1] - points[0])
        if (interval := _interval(line, weights, self.level)) is None:
            return {"sentence": _UNKNOWN}
        step, words = wording.round_step(aspect, points[high] - points[low])
        sentence = f"for each {words}, {self.outcome.change(*(step * end for end in interval))}"
        return _fields(interval, "per year" if aspect.aspect == "year" else "per unit", sentence)

    def between(self, estimate: Estimate, start: int, end: int, level: float) -> dict[str, Any]:
        aspect = self.evidence.aspect
        interval = _interval(estimate, _weights(aspect, estimate, start, end), level)
        if interval is None:
            return {"sentence": _UNKNOWN}
        contrast = wording.contrast(aspect, start, end)
        return _fields(interval, contrast, f"{contrast}, {self.outcome.change(*interval)}")

    def as_forced(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """A number's slope, or each level against the baseline, with what its name gains."""
        aspect, line = self.evidence.aspect, self.evidence.line
        if aspect.ranks is not None:
            fields = self.slope() | {"p_value": _p_value(line, np.ones(1))}
            if len(aspect.points) == 2 and "effect" in fields:  # As in the model, for each unit.
                gap = float(aspect.points[1]) - float(aspect.points[0])
                fields |= {key: fields[key] / gap for key in ("effect", "low", "high")}
                fields["contrast"] = fields["contrast"] if gap == 1 else "per unit"
            yield "", fields | {"curve": self._curve(line)}
            return
        for end, name in enumerate(aspect.points[1:], 1):
            p_value = _p_value(line, _weights(aspect, line, 0, end))
            named = len(aspect.points) > 2 or aspect.aspect == "gaps"
            fields = self.between(line, 0, end, self.level) | {"p_value": p_value}
            yield f" = {name}" * named, fields | {"curve": self._curve(line) if end == 1 else ()}

    def _widest(self, estimate: Estimate, pairs: list[tuple[int, int]]) -> dict[str, Any]:
        """The pair with the largest t, and an interval that holds whichever was taken."""
        aspect = self.evidence.aspect
        best = max(pairs, key=lambda pair: _t(estimate, _weights(aspect, estimate, *pair)))
        return self.between(estimate, *best, self.level / len(pairs))

    def _curve(self, estimate: Estimate) -> tuple[Point, ...]:
        """Against a number's median, or else the first of its two values or of its levels."""
        aspect, points = self.evidence.aspect, []
        reference = aspect.marks[2] if aspect.marks and len(aspect.points) > 2 else 0
        for at, value in enumerate(list[float | str](aspect.points)):
            weights = _weights(aspect, estimate, reference, at)
            if interval := _interval(estimate, weights, self.level):
                points.append(
                    Point(at=value, effect=interval[0], low=interval[1], high=interval[2])
                )
        return tuple(points)

    def _of_product(self, estimate: Estimate) -> dict[str, Any]:
        """A difference of differences, between the quartiles or levels of the two columns."""
        aspect, partner = self.evidence.aspect, self.evidence.partner
        assert partner is not None
        start, end = _quartiles(aspect) if aspect.ranks is not None else (0, partner.own_line + 1)
        other = partner.aspect
        low, high = _quartiles(other) if other.ranks is not None else (0, partner.line + 1)
        own = aspect.at[end, partner.own_line] - aspect.at[start, partner.own_line]
        weights = own * np.diff(partner.bounded(other.at[[low, high], partner.line]))
        if (interval := _interval(estimate, weights, self.level / partner.tries)) is None:
            return {"sentence": _UNKNOWN}
        contrast = wording.contrast(aspect, start, end)
        where = f"where {partner.name} is {wording.point(other, high)}"
        against = f"relative to where it is {wording.point(other, low)}"
        sentence = f"{contrast}, {self.outcome.change(*interval)} {where}, {against}"
        return _fields(interval, f"{contrast}, {where}, {against}", sentence)


def _fields(interval: tuple[float, float, float], contrast: str, sentence: str) -> dict[str, Any]:
    effect, low, high = interval
    return {"effect": effect, "low": low, "high": high, "contrast": contrast, "sentence": sentence}


def _excludes_zero(fields: dict[str, Any]) -> bool:
    return bool(fields.get("low", 0) > 0 or fields.get("high", 0) < 0)


def _quartiles(aspect: Expansion) -> tuple[int, int]:
    """Or wider quantiles, if those are one value."""
    marks = aspect.marks
    pairs = (marks[1], marks[3]), (marks[0], marks[4]), (0, len(aspect.points) - 1)
    return next((low, high) for low, high in pairs if low < high)


def _weights(aspect: Expansion, estimate: Estimate, start: int, end: int) -> np.ndarray:
    return (aspect.at[end] - aspect.at[start])[: len(estimate.coefficients)]


def _error(estimate: Estimate, weights: np.ndarray) -> float:
    return float(np.sqrt(max(weights @ estimate.covariance @ weights, 0)))


def _t(estimate: Estimate, weights: np.ndarray) -> float:
    return abs(float(weights @ estimate.coefficients)) / max(_error(estimate, weights), 1e-300)


def _p_value(estimate: Estimate, weights: np.ndarray) -> float:
    if _interval(estimate, weights, 1) is None:
        return 1.0
    return float(2 * special.stdtr(estimate.freedom, -_t(estimate, weights)))


def _interval(
    estimate: Estimate, weights: np.ndarray, level: float
) -> tuple[float, float, float] | None:
    """None if the controls span the contrast."""
    if weights @ estimate.inflation @ weights > _VAGUE * (weights @ weights):
        return None
    error = _error(estimate, weights)
    effect, half = float(weights @ estimate.coefficients), margin(error, level, estimate.freedom)
    return effect, effect - float(half), effect + float(half)

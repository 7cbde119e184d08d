"""Measures a model on labelled rows by column, by group and against an incumbent."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import special
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from auction_core._api.errors import ConfigError, DataError
from auction_core._api.family import Family
from auction_core._api.feature import columns_used
from auction_core._api.response import Response
from auction_core._formats.problems import quote
from auction_core._formats.tables.cells import as_text, kind_of
from auction_core._formats.tables.learnt import Reading
from auction_core._formats.tables.reading import Columns, find_column
from auction_core._model.baseline import Histogram
from auction_core._model.record import Record
from auction_core._model.tariff import MISSING, OTHER, multiplies
from auction_core._report.review import DoubleLift, Review, Subgroup, Tally
from auction_core._stats.families._charts import groups_of
from auction_core._tasks.table.baselines import one_score
from auction_core._tasks.table.outcomes import Outcomes

_MOST_LEVELS, _MOST_COLUMNS = 15, 60


@dataclass(frozen=True)
class Reviewer:
    family: Family
    scores: np.ndarray
    truth: Response
    outcomes: Outcomes

    def by_column(self, values: np.ndarray) -> list[Tally]:
        return [self.outcomes.tally(label, rows) for label, rows in self._bins(values)]

    def by_group(self, values: np.ndarray) -> Iterator[Subgroup]:
        outcomes, score = self.outcomes, one_score(self.family, self.scores)
        for label, rows in self._bins(values):
            scores: dict[str, float] = {}
            with suppress(DataError):  # A small group may have no event to rank.
                scores = self.family.metrics(self.scores[rows], self.truth.take(rows))
            fifths = groups_of(score[rows], (outcomes.exposure * outcomes.weights)[rows], 5)
            members, auc = np.isin(np.arange(len(score)), rows), None
            if not members.all():
                auc = float(roc_auc_score(members, score, sample_weight=outcomes.weights))
            calibration = [outcomes.tally("", rows[own]) for own in fifths]
            yield Subgroup(
                outcomes.tally(label, rows), scores, calibration, auc and max(auc, 1 - auc)
            )

    def double_lift(self, name: str, theirs: np.ndarray, note: str) -> DoubleLift:
        """`theirs` is what the incumbent expects of each row."""
        ours, family = self.outcomes, self.family
        if self.truth.events is not None or len(self.truth.labels) > 2:
            raise ConfigError("--against is for a number or two classes")
        if multiplies(family) and not (theirs > 0).all():
            raise DataError(f"the incumbent {quote(name)} must be above 0 in every row")
        own, other = ours.expected, theirs
        if multiplies(family):  # The general level is easily mended, and is not what is compared.
            own, other = (
                x * (ours.weights @ ours.actual) / (ours.weights @ x) for x in (own, other)
            )
            note += " Both are scaled to the actual total in the plot and its table."
        gaps = own - other if family.quadratic else ours.expected / np.maximum(theirs, 1e-12)
        tenths = list(enumerate(groups_of(gaps.round(9), ours.exposure * ours.weights, 10), 1))
        first, second = (
            [ours.expecting(x).tally(str(at), rows) for at, rows in tenths] for x in (own, other)
        )
        both = [
            family.metrics(scores, self.truth) for scores in (self.scores, self._scores(theirs))
        ]
        scores = {key: (both[0][key], both[1][key]) for key in both[0] if key in both[1]}
        return DoubleLift(name, note, first, second, scores)

    def from_column(self, name: str, values: np.ndarray) -> tuple[np.ndarray, str]:
        """What a column of the incumbent's predictions expects, and how it was read."""
        ours = self.outcomes
        if kind_of(values) != "number" or np.isnan(values).any():
            raise DataError(f"the incumbent {quote(name)} must have a number in every labelled row")
        if ours.event is None:
            logs, sizes = np.log(np.maximum(values, 1e-300)), np.log(ours.exposure)
            if np.ptp(sizes) and np.polyfit(sizes, logs, 1)[0] < 0.5:
                return (
                    values * ours.exposure,
                    "It does not grow with the exposure, so it is read as a rate.",
                )
            return values, ""
        if values.min() >= 0 and values.max() <= 1:
            turned = (values - values.mean()) @ ours.actual < 0
            label = as_text(self.truth.labels[ours.event ^ int(turned)])
            return 1 - values if turned else values, f"It is read as the probability of {label}."
        standard = ((values - values.mean()) / (values.std() or 1))[:, None]
        if np.ptp(ours.actual) == 0:
            raise DataError(f"the score {quote(name)} cannot be compared on rows of one class")
        fitted = LogisticRegression().fit(standard, ours.actual, sample_weight=self.truth.shares)
        note = "It is a score, so a logistic regression on these rows made probabilities of it."
        return fitted.predict_proba(standard)[:, 1], note

    def _scores(self, expected: np.ndarray) -> np.ndarray:
        """The scores, less any offset, that would expect this."""
        if (event := self.outcomes.event) is not None:
            expected = special.logit(np.clip(expected if event else 1 - expected, 1e-9, 1 - 1e-9))
        elif multiplies(self.family):
            expected = np.log(expected)
        return (expected - (0 if self.truth.offset is None else self.truth.offset))[:, None]

    def _bins(self, values: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        """The commonest levels, or about ten bands, with the rows of each."""
        bins = Histogram.of(values, Reading.model_validate({"kind": kind_of(values)}))
        bins = bins.model_copy(update={"levels": tuple(sorted(bins.levels[:_MOST_LEVELS]))})
        places = bins.places(values)
        labels = [*bins.levels, OTHER] if values.dtype == object else _bands(bins.edges)
        for at, label in enumerate([*labels, MISSING]):
            rows = np.flatnonzero(places == at)
            if self.outcomes.weights[rows].any():
                alone = values.dtype.kind == "f" and np.ptp(values[rows]) == 0
                yield as_text(values[rows[0]].item()) if alone else label, rows


def _bands(edges: Sequence[float]) -> list[str]:
    if not edges:
        return ["all"]
    within = (f"{low:.10g} to <{high:.10g}" for low, high in pairwise(edges))
    return [f"<{edges[0]:.10g}", *within, f"{edges[-1]:.10g}+"]


def review_of(
    record: Record,
    reviewer: Reviewer,
    columns: Columns,
    rows: np.ndarray,
    lift: DoubleLift | None,
    by: str | None,
) -> Review:
    """The columns that the model reads come first, and then the others that it was offered."""
    used, found = columns_used(record.features), {}
    offered = record.baseline.columns if record.baseline else ()
    for name in list(dict.fromkeys([*sorted(used), *offered]))[:_MOST_COLUMNS]:
        with suppress(DataError):  # One that the model does not read may be absent, or unreadable.
            values = columns[find_column(columns, name)][rows]
            if not isinstance(values[0], list) and len(tallies := reviewer.by_column(values)) > 1:
                found[name] = tallies
    by = by and find_column(columns, by, source=columns.grid.problems.name)
    groups = list(reviewer.by_group(columns[by][rows])) if by else []
    outcomes = reviewer.outcomes
    return Review(outcomes.of, outcomes.has_ratios, found, lift, by or "", groups)

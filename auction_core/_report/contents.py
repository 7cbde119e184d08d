"""What a report is drawn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from auction_core._api.chart import Chart
from auction_core._model.findings import Findings
from auction_core._model.history import Event
from auction_core._model.profile import CalibrationCurve, Profile
from auction_core._report.review import Review


@dataclass(frozen=True)
class Confusions:
    """`counts[i, j]` cases of `labels[i]` were called `labels[j]`."""

    labels: Sequence[str]
    counts: np.ndarray
    spans: bool = False
    """The last label is no class: it stands for the lack of an entity with the same two ends."""

    def by_class(self) -> list[dict[str, Any]]:
        """Precision, recall and F1 of each class, the commonest first. 0/0 is None."""
        right, true, called = self.counts.diagonal(), self.counts.sum(1), self.counts.sum(0)
        rows = [
            {
                "label": self.labels[at],
                "count": int(true[at]),
                "precision": right[at] / called[at] if called[at] else None,
                "recall": right[at] / true[at] if true[at] else None,
                "f1": 2 * right[at] / (true[at] + called[at]) if true[at] + called[at] else None,
            }
            for at in range(len(self.labels) - self.spans)
        ]
        return sorted(rows, key=lambda row: -row["count"])


class MarkedSpan(NamedTuple):
    """A stretch of a sentence. It has a label if it is marked."""

    text: str
    label: str | None = None
    agreed: bool = True
    """Whether the model and the data both have this mark."""
    probability: float | None = None


class MarkedSentence(NamedTuple):
    predicted: Sequence[MarkedSpan]
    gold: Sequence[MarkedSpan] | None
    """None if the model made no mistake."""


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """How the model did on labelled data."""

    size: str
    """Such as "1,200 rows"."""
    scores: Mapping[str, float]
    calibration: CalibrationCurve
    confusions: Confusions | None = None
    passages: Sequence[MarkedSentence] = ()
    charts: Sequence[Chart] = ()


@dataclass(frozen=True, kw_only=True)
class Contents:
    description: Mapping[str, Any]
    """What `auction show --json` prints."""
    rounds: Mapping[str, np.ndarray]
    """The ledger's arrays."""
    profile: Profile
    score_unit: str
    ratio: str = ""
    """What the family calls the profile's ratios."""
    assessment: Assessment | None = None
    review: Review | None = None
    events: Sequence[Event] = ()
    """The model's history."""
    seed: int = 0
    findings: Findings | None = None
    in_logs: bool = False
    """The score is a log, so that an effect is a ratio."""

    @property
    def experts(self) -> list[str]:
        return [expert["name"] for expert in self.description["experts"]]

    @property
    def charts(self) -> dict[str, Chart]:
        """The family's own, on the same rows as `calibration`."""
        return {chart.name: chart for chart in (self.assessment or self.profile).charts}

    @property
    def calibration(self) -> CalibrationCurve | None:
        """On the labelled data if there is any, and otherwise on the training sample."""
        found = (self.assessment or self.profile).calibration
        return found if found and found.bins and not self.charts else None

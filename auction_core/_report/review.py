"""What a report shows a validation committee."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Tally:
    """What happened in some rows, and what was expected. Both are totals."""

    label: str
    rows: int
    exposure: float
    actual: float
    expected: float
    reach: float
    """Half the width of a 95% interval for `actual`."""


@dataclass(frozen=True)
class DoubleLift:
    incumbent: str
    note: str
    """How the incumbent's predictions were read."""
    ours: Sequence[Tally]
    theirs: Sequence[Tally]
    scores: Mapping[str, tuple[float, float]]
    """Each score, of this model and of the incumbent."""


@dataclass(frozen=True)
class Subgroup:
    tally: Tally
    scores: Mapping[str, float]
    calibration: Sequence[Tally]
    auc: float | None
    """How well the score tells the group's rows from the rest."""


@dataclass(frozen=True)
class Review:
    of: str
    """What is counted, in words."""
    ratios: bool
    """Whether actual over expected has a meaning, as it has not for a number of either sign."""
    columns: Mapping[str, Sequence[Tally]]
    lift: DoubleLift | None = None
    by: str = ""
    groups: Sequence[Subgroup] = field(default_factory=list)

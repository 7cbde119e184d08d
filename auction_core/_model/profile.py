"""What a model keeps of its training rows, so that a report needs no data."""

from auction_core._api.chart import Chart
from auction_core._model.parts import Part


class Effect(Part):
    """How far a term moves the score."""

    size: float
    """The standard deviation, over rows, of what it adds."""
    label: str = ""
    """Among many classes, the one whose score it moves most."""


class Curve(Part):
    label: str
    points: tuple[tuple[float, float], ...]
    missing: float | None = None
    """The height where the input is missing."""


class Surface(Part):
    """Mean heights in cells, by row and then by column. None marks a cell with no training row."""

    across: str
    down: str
    """The names of the two inputs."""
    columns: tuple[str, ...]
    rows: tuple[str, ...]
    """The level, or the middle value, of each column and each row."""
    heights: tuple[tuple[float | None, ...], ...]
    label: str = ""
    """Among many classes, the one whose score it shows."""


class Shape(Part):
    """What the terms that read the same inputs add to the score: curves, or bars for levels."""

    title: str
    terms: int
    curves: tuple[Curve, ...] = ()
    bars: tuple[tuple[str, float], ...] = ()
    surface: Surface | None = None
    levels: tuple[float, ...] = ()
    """For a pooled factor with more levels than bars, all their effects in order."""


class Bin(Part):
    predicted: float
    observed: float
    low: float
    """The ends of a 95% interval for `observed` that takes the cases to be independent."""
    high: float
    count: int


class CalibrationCurve(Part):
    predicted: str
    """The names of the two axes."""
    observed: str
    bins: tuple[Bin, ...]


class Ratio(Part):
    level: str
    ratio: float
    share: float


class Ratios(Part):
    """What each value of a column multiplies the prediction by, against its commonest."""

    column: str
    levels: tuple[Ratio, ...]


class Profile(Part):
    """Summaries of a sample of the training rows, so that a report needs no data."""

    effects: tuple[Effect, ...] = ()
    """One for each term."""
    shapes: tuple[Shape, ...] = ()
    ratios: tuple[Ratios, ...] = ()
    charts: tuple[Chart, ...] = ()
    calibration: CalibrationCurve | None = None
    losses: tuple[float, float, float] | None = None
    """With trees, the held-out loss of a constant, of the other terms alone, and of them all."""
    bounds: tuple[float, float] | None = None
    """Where predictions stop, if the response piles up at an end and the fit relies on it."""
    tree_columns: tuple[tuple[str, float], ...] = ()
    """The columns that trees split on, each with its share of what the splits gained."""

    @property
    def added_by_trees(self) -> float | None:
        """Their part in the model's held-out gain over a constant."""
        if self.losses is None or not self.tree_columns:
            return None
        constant, readable, whole = self.losses
        return min(max((readable - whole) / max(constant - whole, 1e-300), 0.0), 1.0)

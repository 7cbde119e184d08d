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


class Shape(Part):
    """What the terms that read the same inputs add to the score: curves, or bars for levels."""

    title: str
    terms: int
    curves: tuple[Curve, ...] = ()
    bars: tuple[tuple[str, float], ...] = ()


class Bin(Part):
    predicted: float
    observed: float
    low: float
    """The ends of a 95% interval for `observed` that takes the cases to be independent."""
    high: float
    count: int


class Calibration(Part):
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
    calibration: Calibration | None = None

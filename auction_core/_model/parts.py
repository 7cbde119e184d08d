"""What only some models have besides their terms. Each part is checked when a file is read."""

import numpy as np
from pydantic import BaseModel, ConfigDict

from auction_core._formats.tables.learnt import Reading


class Part(BaseModel):
    """Its fields may hold whatever a Transform's may. A new field needs a default."""

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, defer_build=True)


class Schema(Part):
    """How a model that predicts once for each row reads later data."""

    target: str
    weight: str | None = None
    kinds: dict[str, str]
    """The columns that it needs, each with the kind that training read it as."""
    levels: dict[str, list[str]]
    """The levels of each factor, so that a new one can be reported."""
    roles: dict[str, str] = {}
    """The columns that the family takes, by their keys in the config's `data` section."""
    readings: dict[str, Reading] | None = None
    """What training showed of a column beyond its kind. The first release kept nothing."""
    ranges: dict[str, tuple[float, float]] = {}
    """The least and the greatest training value of each number, for the same reason."""
    complete: tuple[str, ...] = ()
    """The columns that had no missing value in training, so that a later one can be reported."""


class Estimates(Part):
    """The coefficients before shrinkage, with the intercept first."""

    unshrunk: np.ndarray
    errors: np.ndarray | None = None


class Trace(Part):
    """How well a model's whole score predicts one column."""

    share: float
    """Of the score's variance, what the column alone explains."""
    auc: float
    rows: str
    """The rows that the score tells from the rest with that AUC, such as "is b"."""


class Census(Part):
    """What a table model keeps of its training columns, so that it can be questioned."""

    typical: dict[str, float | str | None]
    """The median or the commonest level of each column that it reads. A date is in seconds."""
    stand_ins: dict[str, tuple[tuple[str, float], ...]] = {}
    """For each column that was measured, the terms that it tells most of, with the shares."""
    traces: dict[str, Trace] = {}
    """For the same columns."""
    columns: tuple[str, ...] = ()
    """The columns that the experts could see."""
    withheld: tuple[str, ...] = ()
    """Those that the config kept from them."""


class Stability(Part):
    """How many auctions on random halves of the data used each column."""

    runs: int
    unit: str
    """What was drawn: rows or clusters."""
    counts: dict[str, int]


class Chain(Part):
    """How a tagger joins the scores of its tokens."""

    labels: tuple[str, ...]
    spans: bool
    transitions: np.ndarray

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


class Estimates(Part):
    """The coefficients before shrinkage, with the intercept first."""

    unshrunk: np.ndarray
    errors: np.ndarray | None = None


class Chain(Part):
    """How a tagger joins the scores of its tokens."""

    labels: tuple[str, ...]
    spans: bool
    transitions: np.ndarray

"""Small pieces that the built-in featurizers and experts both use."""

from typing import Any

import numpy as np
from pydantic import BeforeValidator

from auction_core import View


def _listed(value: Any) -> Any:
    return (value,) if isinstance(value, str) else value


ONE_OR_MANY = BeforeValidator(_listed)
"""Lets an option that is a list of names be written as one name."""


def sample_rows(view: View, count: int) -> np.ndarray:
    """Up to `count` distinct training rows, in order."""
    return np.sort(view.rng.choice(view.rows, min(count, view.rows), replace=False))

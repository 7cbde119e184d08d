"""The order of grades that scikit-learn has replaced by 0, 1, ... in alphabetical order.

`cross_val_predict` and the ensembles do that before they fit a classifier, and tell it nothing. To
an ordinal family the codes would pass for the order. Only the callers show what happened.
"""

import traceback
from typing import Any

import numpy as np

from auction_core._api.family import Family
from auction_core._formats.tables.cells import as_text
from auction_core._tasks.rows.response import in_declared_order

_RECODING = ("_fit_and_predict", "_fit_single_estimator")


def in_true_order(family: Family | None, y: Any) -> Family | None:
    """The family with its `levels` as codes, if `y` holds such codes."""
    if family is None or not hasattr(family, "levels") or np.asarray(y).dtype.kind != "i":
        return family
    frames = {frame.f_code.co_name: frame for frame, _ in traceback.walk_stack(None)}
    if frames.keys().isdisjoint(_RECODING):
        return family
    caller = frames["cross_val_predict"].f_back if "cross_val_predict" in frames else None
    # The function has lost its own y by now, but the check of its arguments has not.
    if caller and (given := caller.f_locals.get("params", {})).get("y") is not None:
        if given["method"] == "predict":
            return family
        labels = tuple(map(as_text, np.unique(np.asarray(given["y"])).tolist()))
        order = (in_declared_order(family, given["y"]) or family).arrange(labels, "y")
    else:  # In a worker of its own, the levels must stand for the labels.
        levels = family.levels
        if set(map(str, np.unique(y))) <= set(levels) or np.max(y) + 1 != len(levels):
            return family
        ranked = sorted(levels, key=float if all(map(str.isdecimal, levels)) else str)
        order = list(map(ranked.index, levels))
    return family.model_copy(update={"levels": tuple(map(str, order))})

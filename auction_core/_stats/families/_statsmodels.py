"""What the families share in handing a model to statsmodels."""

from typing import Any

import numpy as np

from auction_core._api.response import Response


def outcome(response: Response) -> Any:
    import pandas as pd

    return pd.Series(response.values, name="y")


def robust(response: Response, by_row: str = "HC0") -> dict[str, Any]:
    """The options of `fit` that ask for errors by cluster, or else by row."""
    if response.clusters is None:
        return {"cov_type": by_row}
    ways = [ids for ids in (response.clusters, response.crossed) if ids is not None]
    groups = np.column_stack([np.unique(ids, return_inverse=True)[1] for ids in ways]).squeeze()
    return {"cov_type": "cluster", "cov_kwds": {"groups": groups}}

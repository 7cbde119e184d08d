import numpy as np
from threadpoolctl import threadpool_info

from auction_core import Auction, Featurizer


def test_the_threads_setting_holds_while_fitting():
    seen = []

    class Looks(Featurizer):
        kind = "test.looks"

        def features(self, view):
            seen.extend(pool["num_threads"] for pool in threadpool_info())
            return []

    config = {"task": "table", "auction": {"threads": 1}, "features": {"a": {"use": Looks.kind}}}
    Auction(config, plugins=[Looks]).fit({"x": np.arange(9.0), "y": np.arange(9.0) ** 2})
    assert set(seen) == {1}

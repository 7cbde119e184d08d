import numpy as np
import pandas as pd
import pytest
from report.pages import AWKWARD, RAW

from auction_core import Auction


@pytest.fixture(scope="session")
def awkward():
    """A model of 30 classes, with markup and mathematics in every name; and its data."""
    rng = np.random.default_rng(0)
    classes, level = rng.integers(0, 30, 1500), rng.integers(0, len(AWKWARD), 1500)
    classes[level == 0] = 0
    frame = pd.DataFrame(
        {
            AWKWARD[0]: classes + rng.normal(size=1500),
            AWKWARD[1]: np.array(AWKWARD)[level],
            "label": [f"{AWKWARD[k % len(AWKWARD)]} {k}" for k in classes],
        }
    )
    config = {**RAW, "experts": dict.fromkeys(AWKWARD[:3], RAW["experts"]["raw"])}
    return Auction(config, settings={"auction.ridge": 1}).fit(frame), frame

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def loans():
    """Generated loans, whose loss is linear in income, debt and one region."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "income": rng.normal(50, 10, 400).round(1),
            "debt": rng.uniform(0, 30, 400).round(1),
            "noise": rng.normal(size=400).round(3),
            "region": rng.choice(["north", "south", "west"], 400),
        }
    )
    signal = 0.5 * frame.debt - 0.3 * frame.income + 4 * (frame.region == "west")
    return frame.assign(loss=signal + rng.normal(size=400))

import numpy as np
import pytest
from scipy import sparse

from auction_core._stats.basis import Basis


@pytest.mark.parametrize("width", [5, 140])
def test_narrow_and_wide_models_project_as_least_squares_does(width):
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(9_000, width)), rng.uniform(0.5, 2, 9_000)
    block = rng.binomial(1, 0.05, (9_000, 3)).astype(float)
    basis = Basis(x[:, :1].copy(), np.ones(9_000), 0.0)
    basis.extend(basis.remove(x[:, 1:]))
    basis.reweight(weights)
    expected = np.linalg.solve(x.T * weights @ x, x.T * weights @ block)
    for form in (block, sparse.csc_array(block)):
        np.testing.assert_allclose(basis.to_columns @ basis.coordinates(form), expected, atol=1e-12)

import numpy as np
import pytest
from scipy import sparse

from auction_core._arrays import Coded
from auction_core._stats.designs import Joined, design_of

RNG = np.random.default_rng(0)
CODES, TABLE = RNG.integers(6, size=40), RNG.normal(size=(7, 3)) * (RNG.random((7, 3)) < 0.6)
FORMS = {
    "dense": design_of(TABLE[CODES]),
    "sparse": design_of(sparse.csr_array(TABLE[CODES])),
    "looked up": design_of(Coded(CODES, TABLE)),
    "looked up and sparse": design_of(Coded(CODES, sparse.csr_array(TABLE))),
}


@pytest.mark.parametrize("forms", [[name] for name in FORMS] + [list(FORMS)], ids="+".join)
def test_every_form_gives_the_products_of_the_plain_matrix(forms):
    design, x = Joined([FORMS[name] for name in forms]), np.tile(TABLE[CODES], len(forms))
    rng = np.random.default_rng(1)
    b, v, clusters = rng.normal(size=(x.shape[1], 2)), rng.random((40, 2)), np.arange(40) % 4
    np.testing.assert_allclose(design.times(b), x @ b)
    np.testing.assert_allclose(design.sums(v), x.T @ v)
    np.testing.assert_allclose(design.squares(v), (x * x).T @ v)
    np.testing.assert_allclose(design.gram(v[:, 0]), x.T @ (x * v[:, :1]))
    by_cluster = [v[clusters == g, 0] @ x[clusters == g] for g in range(4)]
    np.testing.assert_allclose(design.cluster_sums(v[:, 0], clusters), by_cluster)

import numpy as np
from scipy import sparse

from auction_core._stats.cue_controls import sparse_ridge


def test_a_label_that_a_fold_lacks_gets_zeros_and_leaves_the_others_alone():
    x = sparse.csr_array(np.tile(np.eye(3, dtype=np.float32), (4, 1)))
    y = np.column_stack([np.tile([1.0, 0, 0], 4), np.zeros(12)])
    both, alone = (sparse_ridge(x, own, np.ones(12), np.ones(3)) for own in (y, y[:, :1]))
    np.testing.assert_allclose(both, np.column_stack([alone, np.zeros(3)]), atol=1e-6)
    assert both[0, 0] > 0

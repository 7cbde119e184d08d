import numpy as np
from scipy import sparse

from auction_core._api.evaluator import Evaluator
from auction_core._api.table import Table
from auction_core._api.values import as_block, dense
from auction_core._fitting.final.layout import Layout


def laid_out(units):
    rng = np.random.default_rng(0)
    thin = sparse.csr_array(rng.random((30, 3)) * (rng.random((30, 3)) < 0.3) * units)
    table = Table({"thin": thin, "x": (5 + rng.normal(size=(30, 2))) * units})
    features = [table.feature("thin")[1], table.feature("x"), table.feature("thin")[[0, 2]]]
    layout = Layout(Evaluator(table), features)
    thick = np.hstack([values[codes] for values, codes in layout.design.blocks])
    return table, features, layout, thick


def test_the_design_does_not_depend_on_the_units_of_the_features():
    (_, _, small, thick_small), (_, _, large, thick_large) = laid_out(0.01), laid_out(100)
    np.testing.assert_allclose(thick_small, thick_large, atol=1e-4)
    thin = [layout.design.indicators.toarray() for layout in (small, large)]
    np.testing.assert_allclose(*thin, atol=1e-6)


def test_unpacked_weights_give_the_scores_of_the_design():
    table, features, layout, thick = laid_out(0.01)
    rng = np.random.default_rng(1)
    a, b, intercept = rng.normal(size=(2, 4)), rng.normal(size=(3, 4)), rng.normal(size=4)
    weights, scores = layout.unpack(a, b, intercept)
    for feature, matrix in zip(features, weights, strict=True):
        scores = scores + as_block(dense(Evaluator(table).rows(feature))) @ matrix
    expected = thick @ a + layout.design.indicators @ b + intercept
    np.testing.assert_allclose(scores, expected, atol=1e-4)

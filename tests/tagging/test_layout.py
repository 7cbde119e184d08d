import numpy as np
from scipy import sparse

from auction_core._arrays import as_block, dense
from auction_core._fitting.final.layout import Layout
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.table import Table


def laid_out(units):
    rng = np.random.default_rng(0)
    thin = sparse.csr_array(rng.random((30, 3)) * (rng.random((30, 3)) < 0.3) * units)
    table = Table({"thin": thin, "x": (5 + rng.normal(size=(30, 2))) * units})
    features = [table.feature("thin")[1], table.feature("x"), table.feature("thin")[[0, 2]]]
    layout = Layout(Evaluator(table), features)
    columns = layout.columns(Evaluator(table))
    scaling = layout.scaling(columns.each)
    thick, thin = scaling.applied(columns)
    return table, layout, scaling, np.hstack([thick, thin.toarray()])


def test_the_design_does_not_depend_on_the_units_of_the_features():
    np.testing.assert_allclose(laid_out(0.01)[-1], laid_out(100)[-1], atol=1e-4)


def test_unpacked_weights_give_the_scores_of_the_design():
    table, layout, scaling, design = laid_out(0.01)
    rng = np.random.default_rng(1)
    packed, intercept = rng.normal(size=(5, 4)), rng.normal(size=4)
    weights, scores = scaling.unpack(packed, intercept)
    for feature, matrix in zip(layout.features, layout.split(weights), strict=True):
        scores = scores + as_block(dense(Evaluator(table).rows(feature))) @ matrix
    np.testing.assert_allclose(scores, design @ packed + intercept, atol=1e-4)

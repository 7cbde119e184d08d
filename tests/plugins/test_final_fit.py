import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from auction_core import Auction, Coefficients, ConfigError, FinalFit, Model, PluginError

RNG = np.random.default_rng(0)
X, Z, NOISE = RNG.normal(size=(3, 300))
DATA = {"x": X, "z": Z, "y": 2 * X - Z + NOISE}
CONFIG = {
    "task": "table",
    "features": {"inputs": {"use": "columns"}},
    "experts": {"raw": {"use": "raw", "options": {"group": "inputs"}}},
}


class Positive(FinalFit):
    kind = "test.positive"
    flat: bool = False

    def fit(self, selection):
        x = np.hstack([selection.values(term.feature) for term in selection.terms])
        fit = LinearRegression(positive=True).fit(x, selection.response.values)
        weights = list(fit.coef_.reshape((-1, 1) if self.flat else (-1, 1, 1)))
        return Coefficients(intercept=np.array([fit.intercept_]), weights=weights)


def fitted(final):
    return Auction(CONFIG, settings={"model.final": final}, plugins=[Positive]).fit(DATA)


def test_a_plugin_sets_the_coefficients_and_is_not_needed_to_predict(tmp_path):
    fitted("test.positive").save(tmp_path / "m")
    model, x = Model.load(tmp_path / "m"), np.column_stack([X, Z])
    expected = LinearRegression(positive=True).fit(x, DATA["y"]).predict(x)
    np.testing.assert_allclose(model.predict(DATA), expected)
    assert model.terms == ["x", "z"] and "y is the sum of" in model.summary()


def test_a_faulty_or_unknown_one_is_named():
    with pytest.raises(PluginError, match=r"final fit 'test.positive'.*shapes"):
        fitted({"use": "test.positive", "options": {"flat": True}})
    with pytest.raises(ConfigError, match=r"model.final: unknown final fit.*test.positive"):
        fitted("test.positiv")

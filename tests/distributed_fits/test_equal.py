"""A fit to rows that lie in parts is the fit to the same rows in memory."""

import numpy as np
import pytest
from distributed_fits.cutting import fit, generated, in_parts

CASES = {
    "gaussian, weighted and clustered": (
        "gaussian",
        {"data__weight": "w", "data__cluster": "firm"},
    ),
    "binomial and monotone": ("binomial", {"model__monotone": {"a": "increasing"}}),
    "multinomial": ("multinomial", {}),
    "poisson with an exposure": ("poisson", {"data__exposure": "w"}),
    "gamma with a forced column": ("gamma", {"data__force": ["d"]}),
    "tweedie with no joint fit": ("tweedie", {"model__joint": False}),
}

# A number hears every expert. The other tests spare the time that these take.
FORMULAS = ("pairs", "products", "partners", "segments", "bumps", "kernels")
FEWER = {f"experts__{name}__max_rows": 1 for name in FORMULAS}


def assert_same(model, local, frame):
    assert model.terms == local.terms
    predict = "predict" if frame.y.dtype.kind in "if" else "predict_proba"
    found, expected = (getattr(each, predict)(frame) for each in (model, local))
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(("family", "settings"), CASES.values(), ids=CASES)
def test_each_family_gives_the_local_model(family, settings):
    frame, settings = generated(family), settings | {"model__family": family}
    settings |= {} if family == "gaussian" else FEWER
    local = fit(frame, **settings)
    assert len(local.terms) >= 3
    with in_parts(3 if family == "gaussian" else 2):
        assert_same(fit(frame, **settings), local, frame)


def test_trees_are_blended_in_as_they_are_locally():
    pytest.importorskip("lightgbm")
    frame = generated(rows=2000)
    frame["y"] += 6 * ((frame.a > 0) & (frame.b > 0) & (frame.d > 0))
    local = fit(frame, "table-boosted", **FEWER)
    assert any("trees" in name for name in local.terms), local.terms
    with in_parts(2):
        assert_same(fit(frame, "table-boosted", **FEWER), local, frame)


def test_what_the_sample_is_too_small_to_show_is_found_in_all_the_rows():
    frame = generated(rows=12_000)
    frame["y"] += 0.06 * frame.d
    assert "d" not in fit(frame[::20], **FEWER).terms
    models = []
    for count in (1, 2):
        with in_parts(count, every=20):
            models.append(fit(frame, **FEWER))
    assert "d" in models[0].terms
    assert_same(*models, frame)

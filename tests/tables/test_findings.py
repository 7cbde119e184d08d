"""The findings of a table: which columns matter given the others, and by how much."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special

from auction_core import Auction, AuctionError, AuctionRegressor, Model

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
RAW = {
    "task": "table",
    "features": {"inputs": {"use": "columns"}},
    "experts": {"raw": {"use": "raw", "options": {"group": "inputs"}}},
}
FIELDS = ["name", "columns", "label", "effect", "low", "high", "p_value", "q_value", "forced"]


def fit(table, **settings):
    return Auction(RAW, settings={k.replace("__", "."): v for k, v in settings.items()}).fit(table)


def named(model):
    return {frozenset(columns) for columns in model.findings()["columns"]}


def alone(*names):
    return {frozenset([name]) for name in names}


def normals(rows, names, seed=0):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame({name: rng.normal(size=rows) for name in names.split()})


def test_effects_are_in_the_units_of_the_data(loans, tmp_path, auction):
    fit(loans).save(path := tmp_path / "m")
    found = Model.load(path).findings()
    assert list(found)[:9] == FIELDS and set(found.name) == {"income", "debt", "region"}
    found = found.set_index("name")
    for name, truth in {"income": -0.3, "debt": 0.5, "region": -4}.items():
        assert found.low[name] < truth < found.high[name] < found.low[name] + 0.2 * abs(truth)
    assert found.sentence["debt"].startswith("for each 10 more, loss rises by ")
    assert found.contrast["region"].endswith(" against west")
    rows = json.loads(auction("findings", path, "--json")[1])
    assert [row["effect"] for row in rows] == found.effect.tolist()
    assert auction("findings", path, "-o", tmp_path / "f.csv")[0] == 0
    assert pd.read_csv(tmp_path / "f.csv").name.tolist() == found.index.tolist()
    assert auction("findings", path, "-o", path)[0] != 0
    shown = auction("show", path)[1]
    assert shown.startswith("3 findings among 4 columns") and "  p-value" not in shown


def test_curves_and_products_are_found_and_their_proxies_are_not():
    rng, x = normals(1500, "wave bowl step left right idle")
    parts = [np.sin(2 * x.wave), x.bowl**2 / 2, 1.0 * (x.step > 0.3), x.left * x.right]
    for at, part in enumerate(parts):
        x[f"proxy{at}"] = part / part.std() + rng.normal(size=1500)
    model = fit(x.assign(y=sum(parts) + rng.normal(size=1500)), auction__alpha=0.01)
    assert any("proxy" in term for term in model.terms)
    assert named(model) == alone("wave", "bowl", "step", "left", "right")
    found = model.findings().set_index("name")
    start, end = map(float, found.contrast["wave"].split()[1::2])
    assert found.low["wave"] < np.sin(2 * end) - np.sin(2 * start) < found.high["wave"]
    assert "where right is" in found.sentence["left"]
    assert model.why("proxy0").verdict == "not shown to matter"


def test_near_copies_are_a_group_until_the_rows_tell_them_apart():
    def twins(rows):
        rng, x = normals(rows, "real idle")
        x["twin"] = x.real + 0.2 * rng.normal(size=rows)
        return fit(x.assign(y=0.5 * x.real + rng.normal(size=rows)))

    few = twins(150)
    assert named(few) == {frozenset(["real", "twin"])}
    assert "real cannot be told apart from 'twin'" in str(few.why("real"))
    assert named(twins(5000)) == alone("real")


def test_a_duplicate_or_a_total_is_named_with_what_it_is_made_of():
    rng, x = normals(500, "a b c d idle")
    x = x.assign(total=x.a + x.b + x.c, again=x.d)
    found = named(fit(x.assign(y=x.total + x.d + rng.normal(size=500))))
    assert frozenset(["d", "again"]) in found and any("total" in own for own in found)
    assert not any("idle" in own for own in found)


def test_a_column_that_only_follows_a_large_factor_is_no_finding():
    rng, x = normals(3000, "dose")
    school, effects = rng.integers(150, size=3000), rng.normal(size=150)
    x = x.assign(school=[f"s{at}" for at in school], wealth=effects[school] + rng.normal(size=3000))
    for dependence in (True, False):
        y = 0.3 * x.dose + effects[school] + rng.normal(size=3000)
        assert named(fit(x.assign(y=y), data__dependence=dependence)) == alone("dose", "school")


def test_gaps_and_seasons_are_effects_of_their_columns():
    rng, x = normals(800, "lab idle")
    x["when"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(700, size=800), "D")
    x["lab"] = x.lab.mask(rng.random(800) < 0.2)
    y = x.lab.isna() + 1.5 * (x.when.dt.dayofweek == 5) + rng.normal(size=800)
    found = fit(x.assign(y=y)).findings().set_index("name").contrast
    assert set(found.index) == {"lab", "when"}
    assert found["lab"] == "where it is missing" and "Sat" in found["when"]


@pytest.mark.parametrize(
    ("family", "words"),
    [
        ("binomial", "the odds of y = True rise by"),
        ("poisson", "the mean of y rises by"),
        ("ordinal", "the odds of a higher y rise by"),
        ("cox", "the hazard rises by"),
    ],
)
def test_each_link_gives_a_ratio(family, words):
    rng, x = normals(1200, "dose idle")
    x["echo"], score = x.dose + rng.normal(size=1200), 0.6 * x.dose
    y = {
        "binomial": score + rng.logistic(size=1200) > 0,
        "poisson": rng.poisson(np.exp(score)),
        "ordinal": np.digitize(score + rng.logistic(size=1200), [-1, 0, 1]),
        "cox": rng.exponential(np.exp(-score)),
    }[family]
    more = {"data__event": "died"} if family == "cox" else {}
    x = x.assign(died=rng.random(1200) < 0.8) if more else x
    (found,) = (
        fit(x.assign(y=y), model__family=family, auction__alpha=0.01, **more)
        .findings()
        .itertuples()
    )
    assert found.name == "dose" and found.low < 0.6 < found.high and words in found.sentence


def test_a_finding_among_classes_names_its_class():
    rng, x = normals(900, "size idle")
    y = np.argmax(x[["size"]].to_numpy() * [0, 0, 1.5] + rng.gumbel(size=(900, 3)), axis=1)
    (found,) = fit(x.assign(y=np.array(["a", "b", "c"])[y])).findings().itertuples()
    assert (found.name, found.label) == ("size", "c") and found.low < 1.5 < found.high


def test_a_wide_table_is_screened_and_pays_for_every_column():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 2500))
    y = x[:, 7] + x[:, 2400] ** 2 + rng.normal(size=200)
    estimator = AuctionRegressor(RAW).fit(x, y)
    assert set(estimator.findings().name) == {"x7", "x2400"}
    assert "among 2,500 columns" in estimator.summary()


def test_clusters_leave_their_own_columns_unconfirmed():
    rng, who = np.random.default_rng(0), np.arange(800) // 20
    x = pd.DataFrame(rng.normal(size=(40, 8))[who]).add_prefix("trait")
    x = x.assign(who=who, dose=rng.normal(size=800))
    y = 0.3 * x.dose + rng.normal(size=40)[who] + rng.normal(size=800)
    assert named(fit(x.assign(y=y), data__cluster="who")) == alone("dose")


def test_a_confounded_treatment_is_adjusted_wherever_it_is_shown():
    rng, x = normals(400, "a b c d e f")
    push = x.sum(axis=1)
    x["treated"] = 1.0 * (rng.random(400) < special.expit(1.5 * push))
    y = 0.5 * x.treated + 0.08 * push + rng.normal(size=400)
    full = sm.OLS(y, sm.add_constant(x)).fit(cov_type="HC2")
    estimator = AuctionRegressor(RAW, settings={"data.force": ["treated"]}).fit(x, y)
    assert estimator.terms_ == ["treated"]
    found = estimator.findings().iloc[0]
    assert found.forced and np.isnan(found.q_value)
    np.testing.assert_allclose([found.low, found.high], full.conf_int().loc["treated"], atol=0.03)
    row = estimator.model_.describe()["coefficients"][1]
    assert row["refit"] == found.effect and abs(row["coefficient"] - found.effect) > 0.1
    refit = estimator.to_statsmodels().conf_int().loc["treated"]
    np.testing.assert_allclose(refit, full.conf_int().loc["treated"], atol=0.03)


def test_a_forced_factor_is_held_against_its_commonest_level():
    rng, x = normals(303, "idle")
    x["arm"] = ["usual"] * 200 + ["new"] * 100 + ["rare"] * 3
    model = fit(x.assign(y=(x.arm == "new") + rng.normal(size=303)), data__force=["arm"])
    found = model.findings().set_index("name")
    assert found.contrast["arm = new"] == "for new against usual"
    rows = {row["name"]: row for row in model.describe()["coefficients"]}
    assert rows["[arm = new]"]["refit"] == found.effect["arm = new"]
    assert rows["[arm = new]"]["robust_error"] < 0.15 and "[arm = usual]" not in rows


def test_a_rule_is_a_finding_under_its_own_name(tmp_path):
    rng, x = normals(600, "a b c")
    (rules := tmp_path / "rules.yaml").write_text("corner: a > 0.5 and b > 0\nidle: c > 1\n")
    y = 2.0 * ((x.a > 0.5) & (x.b > 0)) + rng.normal(size=600)
    model = Auction("table", rules=rules, settings={"auction.max_rounds": 20}).fit(x.assign(y=y))
    assert dict(model.rules()[["name", "finding"]].to_numpy()) == {"corner": True, "idle": False}
    assert [model.why(name).verdict for name in ("corner", "idle")] == [
        "confirmed",
        "not shown to matter",
    ]


def test_why_sees_what_many_weak_proxies_carry_between_them():
    rng, group = np.random.default_rng(0), np.arange(2000) % 2
    x = pd.DataFrame(rng.normal(size=(2000, 14)) + 0.55 * group[:, None]).add_prefix("proxy")
    table = x.assign(race=np.array(["a", "b"])[group], y=x.sum(axis=1) + rng.normal(size=2000))
    why = fit(table, data__exclude=["race"]).why("race", data=table)
    assert why.stand_ins == [] and why.trace.auc == pytest.approx(0.93, abs=0.02)
    assert "The whole score picks out the rows where race is" in str(why)


def test_a_shape_keeps_a_spike():
    rng = np.random.default_rng(0)
    age, brand = rng.integers(100, size=3000), rng.choice(["a", "b"], 3000)
    y = 3.0 * ((age == 0) & (brand == "a")) + rng.normal(0, 0.01, 3000)
    rules = {"spike": "age == 0 and brand == 'a'"}
    auction = Auction("table", rules=rules, settings={"auction.max_rounds": 5})
    figure = auction.fit({"age": age, "brand": brand, "y": y}).plot("shapes")
    assert max(np.ptp(line.get_ydata()) for line in figure.axes[0].lines) == pytest.approx(3, 0.05)


def test_a_model_without_findings_says_so(loans):
    model = fit(loans, auction__confirm=False)
    assert not model.has_findings and model.why("debt").verdict is None
    with pytest.raises(AuctionError, match="holds no findings"):
        model.findings()
    np.testing.assert_array_equal(model.predict(loans), fit(loans).predict(loans))


def test_the_report_and_the_card_lead_with_the_findings(loans, tmp_path):
    model = fit(loans.rename(columns={"debt": "<b>debt"}))
    model.report(tmp_path / "r.html")
    for html in ((tmp_path / "r.html").read_text("utf-8"), model._repr_html_()):
        assert html.index('class="findings"') < html.index('class="terms"')
        assert html.index('class="terms"') < html.index('<table class="experts"')
        assert "<b>debt" not in html

"""Formulas mean what they mean in DuckDB, in a model and in its exported query."""

import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import pytest
from shipping.test_sql import run  # noqa: F401

from auction_core import Auction, AuctionRegressor, AuctionWarning, ConfigError, Featurizer
from auction_core._config.rules.formulas import Input, compiled
from auction_core._recipes.formulas import Formula
from benchmarks.engines import gap

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
KINDS = {"x": "number", "n": "number", "Net Pay": "number", "s": "text", "d": "date", "e": "date"}
AS_IN_DUCKDB = """
(x + "Net Pay") / (n + 10) - -x * 2
n % 3 + mod(x, 2) + n ^ 2 + power(abs(x), 1.5)
x > 0 AND n < 1 OR s = 'north'
NOT (x >= 0 OR n <> 1)
x BETWEEN -1 AND n
s IN ('north', 'it''s', 'x') AND n NOT IN (1, 2)
1 IN (n, floor(x), -2)
(x IS NULL)::INT + (s IS NOT NULL)::INT * 2 + ((x > 0) IS TRUE)::INT * 4
s IS DISTINCT FROM 'north'
CASE WHEN x > 1 THEN n WHEN x > 0 THEN 2 END
CASE s WHEN 'north' THEN 1 WHEN 'South' THEN x ELSE 3 END
coalesce(x, nullif(n, 0), 7) + greatest(x, n, 0) + least(x, n) + if(x > 0, 1, n)
round(x) + round(x, 1) + floor(x) + ceil(x) + trunc(x) + sign(x) + cbrt(x)
ln(abs(x)) + log(abs(x)) + log2(abs(x)) + log(3, abs(x)) + sqrt(abs(x)) + exp(x)
sin(x) + cos(radians(n)) + tanh(x) + atan(x) + asin(x / 9) + acos(x / 9) + pi()
s LIKE 'n%' OR s LIKE '_o*%' OR s NOT LIKE '%h%'
s ILIKE 's%'
length(trim(replace(s || ' ', 'o', ''))) + strpos(upper(s), 'T') + length(concat(s, 'a', s))
left(s, 2) = 'no' OR right(s, 2) = '!?' OR substring(lower(s), 2, 2) = 'ou'
contains(s, 'th')::INT + starts_with(s, 'S')::INT * 2 + ends_with(s, 's')::INT * 4
year(d) * 10000 + month(d) * 100 + day(d)
quarter(d) + week(d) * 10 + dayofyear(d) * 1000
dayofweek(d) + isodow(d) * 10 + hour(d) * 100 + minute(d) * 10000
extract(year FROM d) + date_part('month', e) + extract(dow FROM e)
dayname(d) = 'Monday'
date_diff('day', d, e) + datediff('month', d, e) / 2 + date_diff('year', d, e) / 3
CAST(e AS DATE) - CAST(d AS DATE)
d > '1990-06-01' AND e <= DATE '2020-01-01'
epoch(d + INTERVAL 3 DAY) - epoch(date_trunc('month', d)) + epoch(date_trunc('week', e))
epoch(d + INTERVAL '13 months') - epoch(e - INTERVAL 1 YEAR)
day(last_day(d))
""".strip().splitlines()
AS_PEOPLE_MEAN = {
    "1 / n": "1 / nullif(n, 0)",
    "ln(x) + sqrt(n)": "CASE WHEN x > 0 AND n >= 0 THEN ln(x) + sqrt(n) END",
    "exp(-x^2)": "exp(-(x * x))",
    "-1 < x <= 1": "x > -1 AND x <= 1",
    "(x > 0) & (n == 1) | (s != 'north')": "x > 0 AND n = 1 OR s <> 'north'",
    "max(`Net Pay`, [Net Pay] ** 2)": 'greatest("Net Pay", "Net Pay" ^ 2)',
    "e - d": "(epoch(e) - epoch(d)) / 86400",
    "datediff(e, d)": "date_diff('day', d, e)",
    "n = '1' OR n = false": "n = 1 OR n = 0",
    "left(CAST(n * 100 AS TEXT), 1) = 2": "n = 2",
}


def sample(rows=300):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=rows), "n": rng.integers(-3, 4, rows) * 1.0})
    frame["Net Pay"] = rng.normal(size=rows)
    frame["s"] = rng.choice(["north", "South", "it's", "no*h!?"], rows)
    for name in "de":
        frame[name] = rng.integers(-2.5e9, 4.5e9, rows).astype("datetime64[s]")
    return frame.mask(rng.random(frame.shape) < 0.1)


def formula_of(text):
    steps, names, _ = compiled(text, lambda name: Input(name, KINDS[name]), {})
    return Formula(name=text, steps=steps), names


@pytest.mark.parametrize("text", [*AS_IN_DUCKDB, *AS_PEOPLE_MEAN])
def test_values(text):
    frame, (formula, names) = sample(), formula_of(text)
    columns = [frame[n].to_numpy(object if n == "s" else None) for n in names]
    expected = duckdb.sql(f"SELECT ({AS_PEOPLE_MEAN.get(text, text)})::DOUBLE FROM frame").df()
    np.testing.assert_allclose(formula.result(*columns), expected.iloc[:, 0], rtol=1e-12)


def test_every_day_of_four_centuries_has_its_own_date():
    days = pd.date_range("1800-01-01", "2200-12-31")
    found = formula_of("year(d) * 10000 + month(d) * 100 + day(d)")[0].result(days.to_numpy())
    assert np.array_equal(found, days.year * 10000 + days.month * 100 + days.day)


class Everything(Featurizer):
    kind = "test.everything"

    def features(self, view):
        for formula, names in map(formula_of, [*AS_IN_DUCKDB, *AS_PEOPLE_MEAN]):
            yield formula.of(*map(view.column, names))


@pytest.fixture(scope="module")
def model_of_everything():
    frame = sample().assign(y=np.random.default_rng(1).normal(size=300))
    config = {"task": "table", "features": {"all": {"use": "test.everything"}}}
    return Auction(config | {"auction": {"locked": ["all"]}}, plugins=[Everything]).fit(frame)


def test_the_query_gives_the_same(model_of_everything, run):  # noqa: F811
    assert len(model_of_everything.terms) > 35
    assert gap(model_of_everything, sample(), run(model_of_everything, sample())) < 1e-7


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.lognormal(2, 0.7, (600, 4)), columns=["debt", "rent", "Income", "age"])
    frame["region"] = rng.choice(["north", "south"], 600)
    frame["y"] = (frame["debt"] + frame["rent"]) / (frame["Income"] + 1) + rng.normal(0, 0.5, 600)
    return frame


def test_the_right_formula_is_heard_after_many_wrong_ones(loans, auction, tmp_path):
    wrong = [f"wave {at}: sin({at} * age)" for at in range(3, 33)]
    lines = ["owes: debt + rent", *wrong, "never: age < 0", "burden: owes / (income + 1)"]
    (rules := tmp_path / "rules.yaml").write_text("\n".join(lines))
    loans.to_csv(data := tmp_path / "loans.csv", index=False)
    saved = tmp_path / "loans.model"
    status, out, err = auction("fit", data, "--config", "table", "--rules", rules, "-o", saved)
    assert status == 0, err
    assert "line 32: the rule 'never' never fires" in err
    assert any(line.split()[:4] == ["burden", "600", "accepted", "yes"] for line in out.split("\n"))
    program = (
        "import sys; from auction_core import Model; model = Model.load(sys.argv[1]);"
        "row = {'debt': [3], 'rent': [7], 'Income': [4], 'age': [9], 'region': ['north']};"
        "print(model.predict(row)[0], len(model.terms), {'numba', 'sqlglot'} & set(sys.modules))"
    )
    said = subprocess.check_output([sys.executable, "-c", program, saved], text=True).split()
    assert float(said[0]) == pytest.approx(2, abs=0.15)
    assert int(said[1]) <= 3 and said[2] == "set()"


def test_rules_bid_first_and_bring_no_wealth(loans):
    rules = {"burden": "(debt + rent) / (income + 1)", "old": "age > 10"}
    model = Auction("table", rules=rules).fit(loans)
    ledger, table = model.ledger, model.rules().set_index("name")
    wealth = ledger.filter(like="wealth.").sum(axis=1)
    assert ledger["expert"].iloc[0] == "rules"
    np.testing.assert_allclose(wealth, 0.05 + (ledger["payout"] - ledger["bid"]).cumsum())
    assert table["verdict"].to_dict() == {"burden": "accepted", "old": "refused"}
    assert table["fires"]["old"] == (loans["age"] > 10).sum()
    assert table["loss_change"]["burden"] < -0.5 and abs(table["loss_change"]["old"]) < 0.01


@pytest.mark.parametrize("family", ["poisson", "gamma", "tweedie"])
def test_the_held_out_loss_of_a_count_or_an_amount_is_its_deviance(loans, family):
    rng = np.random.default_rng(0)
    y = rng.gamma(5, 200 * loans.debt / loans.rent) * loans.age
    y *= (rng.random(600) < 0.8) | (family == "gamma")
    config = {"task": "table", "model": {"family": family}, "data": {"exposure": "age"}}
    model = Auction(config, rules={"ratio": "ln(debt / rent)"}).fit(data := loans.assign(y=y))
    assert model.rules()["loss_change"][0] == pytest.approx(-model.evaluate(data)["d2"], abs=0.02)


def test_a_tariff_confirms_rules_and_loses_no_table_to_them(loans):
    with pytest.warns(AuctionWarning, match="do not enter it"):
        model = Auction("tariff", rules={"burden": "(debt + rent) / (income + 1)"}).fit(loans)
    rule = model.rules().iloc[0]
    assert rule["verdict"] == "not offered" and rule["finding"] and rule["loss_change"] < -0.1
    assert np.array_equal(model.predict(loans), Auction("tariff").fit(loans).predict(loans))


def test_a_formula_may_give_text_and_an_estimator_takes_rules(loans):
    rules = {"band": "CASE WHEN age > debt THEN 'a' WHEN age > rent THEN 'b' ELSE 'c' END"}
    y = np.select([loans["age"] > loans["debt"], loans["age"] > loans["rent"]], [0, 5], 2)
    fitted = AuctionRegressor(rules=rules).fit(x := loans.drop(columns="y"), y + loans["y"] / 100)
    assert np.abs(fitted.predict(x) - y).max() < 0.3


def test_a_column_of_truths_is_a_condition_and_a_level_is_found_as_it_is_spelt():
    data = pd.DataFrame({"smoker": [True, False, False, None], "paid": ["no", "yes", "yes", "yes"]})
    data = pd.concat([data.assign(zip=["00501", "00501", "N1", "N1"])] * 10)
    fires = {"smoker = TRUE": 10, "smoker IS NOT TRUE": 30, "NOT smoker": 20, "smoker <> 1": 20}
    fires |= {"paid AND NOT smoker": 20, "paid = 'Yes'": 30, "zip IN (00501, 7)": 20}
    rules = {f"R{at}": formula for at, formula in enumerate(fires)} | {"either": "r0 OR r2"}
    settings = {"auction.confirm": False, "auction.max_terms": 1}
    model = Auction("table", rules=rules, settings=settings).fit(data.assign(y=np.arange(40.0)))
    assert model.rules()["fires"].tolist() == [*fires.values(), 30]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("debt / incme", "no column 'incme'; did you mean 'Income'"),
        ("region = north", "text goes in single quotes"),
        ("y / debt", "'y' is the response"),
        ("sqr(debt)", "unknown function 'sqr'; did you mean 'sqrt'"),
        ("(debt + rent", "is not an SQL expression"),
        ("debt +", "something is missing"),
        ("Net Pay", "goes in double quotes"),
        ("region = 'north", "not closed"),
        ("region * 2", r"\* cannot take region \(text\) and 2 \(number\)"),
        ("debt > 1 & rent > 2", "write AND, OR and NOT"),
        ("debt / max(debt)", "one row at a time"),
        ("debt --rent", "begin a comment"),
        ("region IN ['north']", "round brackets"),
        ("debt = NULL", "write IS NULL"),
        ("debt - current_date", "from day to day"),
        ("np.log(debt)", "no prefix"),
        ("(SELECT 1)", "one expression"),
        ("debt; DROP TABLE loans", "cannot have"),
        ("__import__('os')", "unknown function"),
        ("1 + 2", "reads no column"),
    ],
)
def test_a_mistake_gives_the_line_and_the_cause(loans, tmp_path, formula, cause):
    (path := tmp_path / "rules.yaml").write_text(f"fine: debt\n\nwrong: {formula}\n")
    with pytest.raises(ConfigError, match=f"rules.yaml, line 3: the rule 'wrong': .*{cause}"):
        Auction("table", rules=path).fit(loans)

"""The exported query gives `predict`'s answers in real engines."""

from datetime import time
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from shipping.samples import later

from auction_core import Auction, AuctionError, Featurizer, Model, PluginError, Ridge, Transform
from auction_core._api.feature import in_order
from auction_core._plugins.registry import Registry
from benchmarks import engines
from benchmarks.engines import HOSTILE, gap
from featurizers.tables.factors import levels

SAVED = Path(__file__).parents[1] / "release" / "saved"
TABLED = [SAVED / f"3-table-{name}.model" for name in ("stairs", "tariff")]
pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")


@pytest.fixture(scope="module", params=["duckdb", "sqlite", "postgres"])
def run(request):
    """Gives what a model's query returns for a frame."""

    def through(engine):
        return lambda model, frame, **more: engine(
            model.to_sql(dialect=request.param, **more), frame
        )

    if request.param != "postgres":
        yield through(getattr(engines, f"in_{request.param}"))
    elif programs := engines.postgres_programs():
        with engines.postgres(programs) as engine:
            yield through(engine)
    else:
        pytest.skip("no PostgreSQL server is installed")


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_it_matches_predict(models, run, classes):
    result = run(models[classes], frame := later(), keep=["count", HOSTILE])
    assert gap(models[classes], frame, result) < 1e-9
    assert list(result)[:3] == ["count", HOSTILE, "prediction"]
    assert result["count"].tolist() == frame["count"].tolist()


def test_the_sample_has_every_transform_of_tables_that_has_sql(models):
    having = {
        entry.component.kind
        for entry in Registry().entries()
        if entry.role == "transform" and entry.component.to_sql is not Transform.to_sql
        if entry.package.name == "feature-auction"
    }
    used = {step.transform.kind for step in in_order(models[0]._record.features)}
    used |= set(Model.load(SAVED / "2-table-boosted.model")._record.providers)
    used |= {kind for path in TABLED for kind in Model.load(path)._record.providers}
    # The tests of rules put every operation of a formula through the engines.
    assert having - used <= {"clip.v1", "combine.v1", "formula.v1"}


def test_the_types_that_a_database_chose_do_not_matter(models, run):
    frame = later().iloc[11:]
    typed = frame.assign(code=frame.code.astype(float), flag=frame.flag == "yes")
    as_text = frame.astype(object).map(lambda cell: "" if pd.isna(cell) else str(cell))
    as_text.loc[frame.x.isna(), "x"] = "NA"
    as_text.loc[11, "when"] = "2000-02-29T00:00:00+02:00"  # Training had no zone.
    for stored in (typed, as_text):
        assert gap(models[0], frame, run(models[0], stored)) < 1e-9


def test_a_cell_that_is_no_number_is_an_error_and_not_a_zero(models, run):
    with pytest.raises(Exception, match="twelve"):
        run(models[0], later().assign(u="twelve"))


def test_a_missing_column_is_an_error(models, run):
    with pytest.raises(Exception, match="kind"):
        run(models[0], later().drop(columns="kind"))


@pytest.mark.parametrize("name", ["1-table", "1-table-classes", "1-table-wide"])
def test_released_models_export(run, name):
    model = Model.load(SAVED / f"{name}.model")
    columns = {"x": [None, 1, 1e6, -1e6], "z": [1, None, 1e6, 1e6], "kind": ["a", None, "B", "b"]}
    frame = pd.DataFrame(columns).assign(x0=columns["x"], x7=columns["z"])
    assert gap(model, frame, run(model, frame)) < 1e-9


@pytest.mark.parametrize("path", TABLED, ids=lambda path: path.stem)
def test_bands_and_stairs_match_predict(run, path):
    model, rng = Model.load(path), np.random.default_rng(0)
    schema, frame = model._record.schema, pd.DataFrame()
    for name in schema.kinds:
        levels = schema.levels.get(name)
        cells = [*levels, "new", None] if levels else [*np.arange(-30, 30) / 10, np.nan]
        frame[name] = 1.0 if name in schema.roles.values() else rng.choice(cells, 200)
    assert gap(model, frame, run(model, frame)) < 1e-9


def test_curves_surfaces_and_trees_match_predict(run):
    model, rng = Model.load(SAVED / "2-table-boosted.model"), np.random.default_rng(0)
    steps = [step.transform for step in in_order(model._record.features)]
    edges = [*(s.knots for s in steps if s.kind == "knots.v1"), [np.nan, -9, 9]]
    edges += [s.thresholds[s.sets < 0] for s in steps if s.kind == "trees.v1"]
    frame = pd.DataFrame(rng.choice(np.concatenate(edges), (300, 2)), columns=["x", "z"])
    frame["kind"] = rng.choice([None, *(f"k{at}" for at in range(33))], 300)
    assert gap(model, frame, run(model, frame)) < 1e-9


def locking(features, **options):
    config = {
        "task": "table",
        "features": {"all": {"use": features}},
        "auction": {"locked": ["all"]},
    }
    return Auction(config, **options)


class Pooled(Featurizer):
    kind = "test.pooled"

    def features(self, view):
        yield Ridge().of(levels(column := view.column("place"), view.values(column)))


@pytest.fixture(scope="module")
def many_levels():
    places = np.arange(6300) % 2100
    y = np.sin(places) + np.random.default_rng(0).normal(size=len(places)) / 10
    frame = pd.DataFrame({"place": [f"p{at}" for at in places], "y": y})
    return locking(Pooled.kind, plugins=[Pooled]).fit(frame), frame[::200]


def test_more_terms_than_an_engine_has_columns(many_levels, run):
    model, frame = many_levels
    assert model.predict(frame).std() > 0.3
    assert gap(model, frame, run(model, frame)) < 1e-9


def test_a_model_with_no_terms_still_has_a_row_for_each(run):
    model = Auction({"task": "table"}).fit(
        frame := pd.DataFrame({"x": [1, 5, 2], "y": [1.5, 2, 7]})
    )
    assert run(model, frame).prediction.tolist() == pytest.approx([3.5] * 3)


@pytest.mark.parametrize("table", ["step1", 'x"; DROP TABLE t; --', "main.new\nloans"])
def test_the_command_prints_one_select_on_any_table(auction, table):
    status, query, _ = auction("export", SAVED / "1-table.model", "--sql", "--table", table)
    (statement,) = sqlglot.parse(query, "duckdb")
    assert status == 0 and statement.key == "select"
    name = table.removeprefix("main.").replace('"', '""')
    with duckdb.connect() as database:
        database.execute(f"""CREATE TABLE "{name}" AS SELECT 1 x, 'NaN'::DOUBLE z, 'a' kind""")
        ((answer,),) = database.execute(query).fetchall()
    model = Model.load(SAVED / "1-table.model")
    assert answer == pytest.approx(model.predict({"x": [1], "z": [None], "kind": ["a"]})[0])


@pytest.mark.parametrize(
    ("name", "flags", "cause"),
    [
        ("1-table", [], "--sql"),
        ("1-table", ["--sql", "--dialect", "oracle"], "'postgres', not 'oracle'"),
        ("1-table", ["--sql", "--table", "a..b"], "is not the name of a table"),
        ("1-table-panel", ["--sql"], "'lag.v1' in 'lag(x, 1)' has no SQL"),
        ("1-documents", ["--sql"], "has no SQL"),
        ("1-tagging", ["--sql"], "a tagger reads running text"),
    ],
)
def test_what_cannot_be_exported_is_named(auction, name, flags, cause):
    status, out, err = auction("export", SAVED / f"{name}.model", *flags)
    assert (status, out) == (1, "") and cause in err


class Wave(Transform):
    kind = "test.wave.v1"
    faulty: bool

    def apply(self, x):
        return np.sin(x / 2)

    def to_sql(self, sql, x):
        return [x, x] if self.faulty else sql.call("SIN", x / 2)


class Waves(Featurizer):
    kind = "test.waves"

    def features(self, view):
        return [Wave(faulty="bad" in view.columns).of(view.column("n"))]


def test_a_plugin_supplies_its_own_expression():
    frame = pd.DataFrame({"n": range(30), "y": np.sin(np.arange(30) / 2)})
    auction = locking(Waves.kind, plugins=[Wave, Waves])
    model = auction.fit(frame)
    assert gap(model, frame, engines.in_sqlite(model.to_sql(dialect="sqlite"), frame)) < 1e-9
    with pytest.raises(PluginError, match=r"test\.wave\.v1.*2 of 1 columns"):
        auction.fit(frame.assign(bad=1)[["bad", "n", "y"]]).to_sql()


def forced(frame, **settings):
    config = {"task": "table", "data": {"force": list(frame)[:-1]}, "model": {"shrinkage": False}}
    return Auction(config, settings=settings).fit(frame)


def test_a_level_is_found_in_any_case_and_script(run):
    names = ["Straße", "Évry", "Οδός", "Москва", "plain"]
    frame = pd.DataFrame({"town": names * 20, "y": np.tile(np.arange(5.0), 20)})
    later = pd.DataFrame({"town": ["STRASSE", "straße", "ÉVRY", "E\u0301vry", "ΟΔΌΣ", "МОСКВА"]})
    found = run(forced(frame), later)["prediction"]
    np.testing.assert_allclose(found, [0, 0, 1, 1, 2, 3], atol=0.05)


def test_a_zone_may_be_written_in_any_iso_way(run):
    hours = np.datetime64("2024-01-01T00") + np.arange(48)
    model = forced(pd.DataFrame({"at": [f"{hour}:00:00Z" for hour in hours], "y": np.arange(48.0)}))
    later = pd.DataFrame({"at": [f"2024-01-01 12:00:00{z}" for z in ("+01", "+0100", "-02:30")]})
    np.testing.assert_allclose(run(model, later)["prediction"], [11, 11, 14.5], atol=0.05)


@pytest.mark.parametrize(
    ("zone", "hours"), [(None, [12, 12]), ("-07:00", [12, 3]), ("Europe/Oslo", [12, 12])]
)
def test_a_time_is_read_in_the_zone_of_training(run, zone, hours, request):
    times = pd.date_range("2024-07-01", periods=48, freq="h", tz=zone)
    model = forced(pd.DataFrame({"at": times, "y": np.arange(48.0)}))
    later = pd.DataFrame({"at": ["2024-07-01 12:00:00", "2024-07-01T12:00:00.0+02:00"]})
    np.testing.assert_allclose(model.predict(later), hours, atol=0.05)
    if zone == "Europe/Oslo" and "sqlite" in request.node.name:
        with pytest.raises(Exception, match="not a time with its offset"):
            run(model, later)
        later = later[1:]
    assert gap(model, later, run(model, later)) < 1e-6


def test_durations_and_times_of_day(run):
    days = np.arange(-3.0, 800, 20)
    model = forced(pd.DataFrame({"for": pd.to_timedelta(days, "D"), "y": days}))
    cells = ["3 days 06:00:00", "1 day", "-1 days +18:00:00", "-12:00:00", "36:00:00", "2.5"]
    found = run(model, pd.DataFrame({"for": [*cells, "400 days", None]}))["prediction"]
    np.testing.assert_allclose(found[:-1], [3.25, 1, -0.25, -0.5, 1.5, 2.5, 400], atol=0.05)
    typed = pd.DataFrame({"for": pd.to_timedelta([0.5, 30, 360, 765.25], "D")})
    assert gap(model, typed, engines.in_duckdb(model.to_sql(), typed)) < 1e-9

    model = forced(pd.DataFrame({"at": [time(hour) for hour in range(24)], "y": np.arange(24.0)}))
    later = pd.DataFrame({"at": [time(0, 45), time(14, 30, 36)]})
    np.testing.assert_allclose(run(model, later)["prediction"], [0.75, 14.51], atol=0.005)


def test_long_labels_keep_columns_of_their_own(run):
    labels = ["é" * 40 + end for end in "abc"]
    frame = pd.DataFrame({"x": np.arange(90.0) % 7, "y": labels * 30})
    result = run(model := forced(frame), frame)
    assert result.columns.is_unique
    np.testing.assert_allclose(result.iloc[:, 1:], model.predict_proba(frame), atol=1e-9)


@pytest.mark.parametrize(
    ("names", "refusing"),
    [(["Rain", "rain"], ["duckdb", "sqlite"]), (["x" * 63 + "a", "x" * 63 + "b"], ["postgres"])],
)
def test_names_that_an_engine_would_confuse_are_refused(names, refusing):
    values = np.random.default_rng(0).normal(size=(40, 3))
    model = forced(pd.DataFrame(values, columns=[*names, "y"]))
    for dialect in ("duckdb", "sqlite", "postgres"):
        if dialect in refusing:
            with pytest.raises(AuctionError, match="cannot tell them apart"):
                model.to_sql(dialect=dialect)
        else:
            assert names[1] in model.to_sql(dialect=dialect)

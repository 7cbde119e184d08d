"""Files and Dask frames go into parts, and are read as a fit in memory reads them."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed_fits.cutting import generated
from formats.test_tables import in_batches_of

from auction_core import (
    Auction,
    AuctionWarning,
    ConfigError,
    DataError,
    Featurizer,
    FinalFit,
    Transform,
)
from auction_core._distributed.context import ComputeContext
from auction_core._distributed.partition import INDEX, UNIT
from auction_core._fitting.judge import RowJudge
from auction_core._fitting.scorer import Scorer
from auction_core._fitting.selection import Selector
from auction_core._formats.options import GridOptions
from auction_core._runtime import memory
from auction_core._tasks.rows import inputs
from auction_core._tasks.table.parts import cutting, intake
from auction_core._tasks.table.room import check_room

PROBIT = Path(__file__).parents[2] / "plugins_example/src/auction_example/probit.py"
PLAIN = {
    "task": "table",
    "features": {"inputs": {"use": "columns"}},
    "experts": {"raw": {"use": "raw", "options": {"group": "inputs"}}},
}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    in_batches_of(250, monkeypatch)
    monkeypatch.setattr(cutting, "PART_ROWS", 400)


def auction(config=PLAIN, **settings):
    settings = {"data.target": "y"} | {k.replace("__", "."): v for k, v in settings.items()}
    return Auction(config, settings=settings)


def taken_in(data, **settings):
    """The sample, the columns of each part, and the digest."""
    with ComputeContext(memory="4GB") as context:
        training, whole = intake.read_in_parts(data, Selector(auction(**settings)._plan), context)
        parts = whole.pool.each(lambda part: {name: part[name] for name in part.names})
        return training, parts, whole.digest


def in_memory(data, **settings):
    plan = auction(**settings)._plan
    columns = inputs.load(data, plan.config.data)
    return inputs.read_training(columns, "y", plan.config.data, plan.family)


def with_warnings(function, *args, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        return function(*args, **options), sorted(str(each.message) for each in caught)


def awkward(rows=600):
    """Each column's start would be read otherwise than the whole."""
    at, half = np.arange(rows), rows // 2
    return pd.DataFrame(
        {
            "late": [""] * half + ["a", "b"] * (half // 2),
            "gaps": ["NA"] * half + [f"{n / 7:.3f}" for n in range(half)],
            "zip": [str(10_000 + n % 9) for n in range(rows - 1)] + ["00501"],
            "marks": [f"{1 + n % 9}.{100 + n}" for n in range(rows - 1)] + ["1.234,5"],
            "day": [f"{1 + n % 12:02}/{1 + n % 11:02}/2020" for n in at[1:]] + ["25/12/1990"],
            "born": [f"25/03/{89 - n // 15}" for n in at],
            "clock": ["2020-01-01 10:00:00"] * (rows - 1) + ["2020-01-01 10:00:00.5"],
            "size": ["1", "2", "3"] * (rows // 4) + ["small", "large"] * (rows // 8),
            "wild": ["inf" if n % 100 == 0 else str(n) for n in at],
            "serial": 40_000 + at,
            "firm": [f"1.{1 + n % 60}" for n in at],
            "w": at % 5,
            "y": ["" if 100 <= n < 350 else ["1.1", "2", "1.10"][n % 2 + (n > 590)] for n in at],
        }
    )


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet"])
def test_columns_are_read_as_the_whole_would_read_them(tmp_path, suffix):
    path = tmp_path / f"awkward.{suffix}"
    if suffix == "parquet":
        awkward().to_parquet(path)
    else:
        awkward().to_csv(path, sep="," if suffix == "csv" else "\t", index=False)
    settings = {"data__cluster": "firm", "data__weight": "w", "model__family": "multinomial"}
    (found, _, _), said = with_warnings(taken_in, path, **settings)
    expected, due = with_warnings(in_memory, path, **settings)
    assert said == due
    assert all(found.readings[name] == expected.readings[name] for name in expected.columns)
    assert found.response.labels == expected.response.labels == ("1.1", "1.10", "2")
    for name, values in expected.columns.items():
        assert found.columns[name].dtype == values.dtype
        np.testing.assert_array_equal(found.columns[name], values)
    np.testing.assert_array_equal(found.response.values, expected.response.values)
    units = np.unique(expected.response.clusters, return_inverse=True)[1]
    np.testing.assert_array_equal(found.response.clusters, units)


@pytest.mark.parametrize(
    ("column", "cell", "settings"),
    [
        ("a", "oops", {}),
        ("w", -1, {"data__weight": "w"}),
        ("w", 0, {"data__exposure": "w"}),
        ("firm", "", {"data__cluster": "firm"}),
        ("y", -2, {}),
    ],
)
def test_a_bad_cell_is_reported_as_it_is_in_memory(tmp_path, column, cell, settings):
    frame = generated("poisson", 600).astype({column: object})
    frame.loc[500, column] = cell
    frame.to_csv(path := tmp_path / "bad.csv", index=False)
    messages = []
    for read in (taken_in, in_memory):
        with pytest.raises(DataError, match="line 502") as caught:
            read(path, model__family="poisson", **settings)
        messages.append(str(caught.value))
    assert messages[0] == messages[1]


def test_the_sample_and_the_parts_do_not_depend_on_the_source(tmp_path, monkeypatch):
    dd = pytest.importorskip("dask.dataframe")
    monkeypatch.setattr(intake, "SAMPLE_ROWS", 100)
    frame = generated("multinomial").round(6)
    frame.loc[777, "y"] = "rare"
    frame.to_parquet(tmp_path / "one.parquet")
    for suffix in ("csv", "parquet"):
        (tmp_path / suffix).mkdir()
        for at, rows in enumerate([slice(7), slice(7, 900), slice(900, None)]):
            own = frame[rows] if suffix == "parquet" or not at else frame[rows].iloc[:, ::-1]
            getattr(own, f"to_{suffix}")(tmp_path / suffix / f"{at}.{suffix}", index=False)
    sources = [tmp_path / name for name in ("one.parquet", "csv", "parquet", "csv/*.csv", "p*/*")]
    first, parts, digest = taken_in(frame, data__cluster="firm")
    assert len(first.response.values) < 105 and "rare" in first.response.labels
    assert len(parts) == 4
    assert sum(len(set(part["firm"])) for part in parts) == frame.firm.nunique()
    assert sorted(np.concatenate([part[INDEX] for part in parts])) == list(range(len(frame)))
    for source in [*sources, dd.from_pandas(frame, npartitions=7)]:
        training, own, same = taken_in(source, data__cluster="firm")
        np.testing.assert_array_equal(training.columns["a"], first.columns["a"])
        assert same == digest
        for one, other in zip(own, parts, strict=True):
            for name in (INDEX, UNIT, "a"):
                np.testing.assert_array_equal(one[name], other[name])


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("binomial", {"data__weight": "w"}),
        ("tweedie", {"data__exposure": "w", "data__cluster": "town"}),
    ],
)
def test_a_fit_under_a_cap_gives_the_local_model(tmp_path, family, settings):
    (frame := generated(family)).to_parquet(path := tmp_path / "rows.parquet")
    made = auction(model__family=family, **settings)
    model, local = made.fit(path, memory="3GB"), made.fit(path)
    assert model.terms == local.terms != []
    assert model._record.schema == local._record.schema
    np.testing.assert_allclose(model._predicted_for(frame), local._predicted_for(frame), atol=1e-6)


def test_a_plugins_family_gives_the_local_model():
    frame = generated("binomial")
    made = Auction(
        PLAIN, settings={"model.family": "example.probit", "data.target": "y"}, plugins=[PROBIT]
    )
    model, local = made.fit(frame, memory="3GB"), made.fit(frame)
    assert model.terms == local.terms != []
    np.testing.assert_allclose(model.predict_proba(frame), local.predict_proba(frame), atol=1e-6)
    assert model.evaluate(frame, memory="3GB") == pytest.approx(local.evaluate(frame), abs=1e-6)


def test_a_folder_of_repeated_rows_is_fitted_as_one_file_is(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 9)), columns=[*"abcdefghy"])
    for copy in range(4):
        frame.to_csv(tmp_path / f"{copy}.csv", index=False)
    with pytest.warns(AuctionWarning, match="no candidate passed"):
        assert "copies" in auction().fit(tmp_path).dependence


def test_the_model_knows_the_range_the_levels_and_the_scale_of_all_the_rows(monkeypatch):
    monkeypatch.setattr(intake, "SAMPLE_ROWS", 100)
    frame = generated("tweedie")
    made = auction(model__family="tweedie", data__force=["a", "town"])
    record = made.fit(frame, memory="3GB")._record
    assert record.schema.ranges["a"] == (frame.a.min(), frame.a.max())
    assert record.schema.levels["town"] == sorted(set(frame.town))
    assert record.family.scale == pytest.approx(frame.y.mean())


@pytest.mark.parametrize(
    ("settings", "options", "what"),
    [
        ({"model__family": "ordinal"}, {}, "the family ordinal"),
        ({"data__cluster": ["firm", "town"]}, {}, "two columns in data.cluster"),
        ({"auction__sample": 1000}, {}, "auction.sample"),
        ({}, {"stability": 5}, "--stability"),
        ({"features__past": {"use": "lags", "options": {"time": "a"}}}, {}, "features.past"),
    ],
)
def test_what_is_not_covered_is_refused_before_the_data_is_read(settings, options, what):
    with pytest.raises(ConfigError, match=f"--memory does not cover {what}"):
        auction(**settings).fit("absent.csv", memory="4GB", **options)


@pytest.mark.parametrize("across", [False, True])
def test_a_transform_that_is_not_declared_rowwise_is_refused_only_if_it_is_not(across):
    class Moved(Transform):
        kind = "moved.v1"

        def apply(self, x):
            return np.cumsum(x) if across else x + 1

    class Mover(Featurizer):
        kind = "mover"

        def features(self, view):
            yield Moved().of(view.column("a"))

    made = Auction(PLAIN | {"features": {"inputs": {"use": "mover"}}}, plugins=[Moved, Mover])
    frame = generated()[["a", "y"]].dropna()
    if across:
        with pytest.raises(ConfigError, match="looks across rows"):
            made.fit(frame, memory="4GB")
    else:
        assert made.fit(frame, memory="4GB").terms == made.fit(frame).terms != []


def test_sources_that_cannot_be_read_in_parts_are_named(tmp_path):
    frame = generated(rows=50)
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    frame.to_csv(tmp_path / "b.csv", index=False)
    frame.drop(columns="a").to_csv(tmp_path / "c.csv", index=False)
    frame.to_parquet(tmp_path / "d.parquet")
    for source, kind, cause in [
        (tmp_path / "a.jsonl", ConfigError, "does not cover the format jsonl"),
        (tmp_path / "*.csv", DataError, "same columns, but only one has 'a'"),
        (tmp_path / "[cd].*", DataError, "files of two formats"),
        (tmp_path / "*.tsv", DataError, "no files that match"),
        (tmp_path / "e.csv", DataError, "cannot read"),
        (frame[:0], DataError, "has no rows"),
        ({f"x{at}": [1.0] for at in range(2001)}, ConfigError, "does not cover a wide table"),
    ]:
        with pytest.raises(kind, match=cause):
            auction().fit(source, memory="4GB")


def test_a_checkpoint_resumes_on_other_partitions_and_never_on_other_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "SAMPLE_ROWS", 100)
    frame, options = generated(), {"memory": "3GB", "checkpoint": tmp_path / "run"}
    expected, rule, ruled = auction().fit(frame, memory="3GB"), RowJudge.rule, []

    def dying(judge, lots, first_round):
        ruled.append(first_round)
        if len(ruled) == 4:
            raise SystemExit
        return rule(judge, lots, first_round)

    monkeypatch.setattr(RowJudge, "rule", dying)
    with pytest.raises(SystemExit), warnings.catch_warnings(action="ignore"):
        auction().fit(frame, **options)
    unsampled = frame.a.isin(taken_in(frame)[0].columns["a"]).argmin()
    with pytest.raises(DataError, match="other data"):
        auction().fit(frame.assign(a=frame.a + (frame.index == unsampled)), **options)
    frame.to_parquet(path := tmp_path / "rows.parquet", row_group_size=77)
    pd.testing.assert_frame_equal(auction().fit(path, **options).ledger, expected.ledger)


def test_a_plugin_that_needs_all_the_rows_at_once_is_refused():
    class Peeking(Scorer):
        kind = "peeking"

    class Own(FinalFit):
        kind = "own"

    for change, what in [
        ({"features.peek.use": "peeking"}, "the scorer features.peek without forward: true"),
        ({"model.final": "own"}, "the final fit own"),
    ]:
        with pytest.raises(ConfigError, match=f"does not cover {what}"):
            Auction(PLAIN, settings=change, plugins=[Peeking, Own]).fit("absent.csv", memory=4)


@pytest.mark.parametrize("name", ["rows.csv", "rows.csv.gz", "rows.parquet"])
def test_a_table_that_is_too_large_for_memory_names_the_option(tmp_path, monkeypatch, name):
    frame, path = generated(rows=4000), tmp_path / name
    frame.to_parquet(path) if "parquet" in name else frame.to_csv(path, index=False)
    monkeypatch.setattr(memory, "_NEGLIGIBLE", 0)
    monkeypatch.setattr(memory, "free_bytes", lambda: 10 * frame.size)
    with pytest.raises(DataError, match=r"about 4,000 rows of 8 columns .* --memory"):
        auction().fit(path)
    monkeypatch.setattr(memory, "free_bytes", lambda: 40 * frame.size)
    for data in (path, frame):
        with pytest.warns(AuctionWarning, match="--memory"):
            check_room(data, GridOptions())

"""A model reads each column as training read it, and no column that it does not use."""

import json

import numpy as np
import pytest

from auction_core import Auction, AuctionWarning, DataError, Model, Reader

CONFIG = {"task": "table", "model": {"shrinkage": False}}


@pytest.fixture
def fit(tmp_path):
    """A saved and loaded model of y on the forced column x, from their lines in a CSV file."""

    def fit(rows, plugins=(), name="train.csv", header="x;y\n", **data):
        (path := tmp_path / name).write_text(header + "".join(f"{x};{y}\n" for x, y in rows))
        Auction(CONFIG | {"data": {"force": "x", **data}}, plugins=plugins).fit(path).save(
            tmp_path / "model"
        )
        return Model.load(tmp_path / "model", plugins=plugins)

    return fit


def factor(*levels):
    return [(level, 10 * k + shift) for k, level in enumerate(levels) for shift in (-1, 0, 1)]


def predicted(model, *cells):
    return model.predict({"x": list(cells)}).round(1).tolist()


@pytest.mark.filterwarnings("error", "ignore:.*outside the training range")
def test_the_decimal_mark_of_training_settles_a_doubt(fit):
    model = fit([(f"{k},5", 10 * k + 5) for k in range(9)])
    assert predicted(model, "1,250") == predicted(model, "1.25") == predicted(model, 1.25) == [12.5]
    with pytest.warns(AuctionWarning, match="a comma as its decimal mark, .* even in '1.250'"):
        doubtful = predicted(model, "1.250")
    assert doubtful == predicted(model, 1250)
    assert predicted(fit([(f"{k}.5", 10 * k + 5) for k in range(9)]), "1.250") == [12.5]


def test_so_do_its_order_of_dates_and_its_century(fit):
    model = fit([(f"01/15/{year}", year) for year in range(1960, 1990)])
    assert predicted(model, "07/01/55", "01/07/12") == [1955.5, 2012]
    with pytest.warns(AuctionWarning, match="order dmy, and training's were mdy"):
        assert predicted(model, "15/07/1955") == [1955.5]


@pytest.mark.parametrize(
    ("levels", "spellings"),
    [
        (["7", "8", "v", "z"], ["7.0", 8.0, "v", "z"]),
        (["00501", "00602"], [501, "602"]),
        (["False", "True"], ["0", "TRUE"]),
        (["no", "yes"], [False, True]),
        (["north", "south"], ["NORTH", "South"]),
    ],
)
def test_a_level_in_another_spelling(fit, levels, spellings):
    assert predicted(fit(factor(*levels)), *spellings) == [0, 10, 20, 30][: len(levels)]


def test_a_spelling_that_may_be_another_level_is_unseen(fit):
    model = fit(factor("1.1", "a", "01", "001", "b", "c", "d"))
    with pytest.warns(AuctionWarning, match="3 of 3 rows have a level of 'x' unseen"):
        predicted(model, "1.10", "A", "1")


def test_labels_in_another_spelling_or_in_a_list(fit):
    model = fit([(k, k > 4 or k == 3) for k in range(10)])
    for labels in (["FALSE", "TRUE"], [0, 1], [["False"], ["True"]]):
        assert model.evaluate({"x": [0, 9], "y": labels})["accuracy"] == 1
    with pytest.raises(DataError, match="1 have several labels"):
        model.evaluate({"x": [0, 9], "y": [["False"], ["True", "False"]]})


def test_unused_columns_are_unread_and_an_empty_one_is_named(fit, tmp_path):
    model = fit([(k, 2 * k) for k in range(9)])
    lines = ["x,floor,day,y", *(f",{k}.10,01/02/2024,{k}" for k in range(20)), ",ground, a,TBD"]
    (path := tmp_path / "new.csv").write_text("\n".join(lines))
    with pytest.warns(AuctionWarning, match="has no value of 'x'"):
        model.predict_file(path, out := tmp_path / "out.csv")
    assert [line.rpartition(",")[0] for line in out.read_text().splitlines()] == lines


def test_clusters_that_numbers_would_join(fit):
    rows = [(f"{k % 5 + 1}.1{'0' * (k % 2)};{k}", k % 7) for k in range(40)]
    with pytest.warns(AuctionWarning, match="only 10 clusters"):
        fit(rows, header="plot;x;y\n", cluster="plot")


def test_copied_rows_are_counted_and_natural_repeats_are_not(fit):
    rng = np.random.default_rng(0)
    assert fit(rng.integers(0, 4, (200, 2)).tolist()).dependence is None
    assert "80 of 120 rows are copies" in fit(rng.normal(size=(40, 2)).tolist() * 3).dependence


def test_rejected_and_joined_labels(tmp_path):
    rows = [
        {"text": "a", "x": k, "y": "ab"[k // 5], "answer": "reject" if k in (0, 1) else "accept"}
        for k in range(10)
    ]
    rows[0]["y"], rows[9]["y"] = "c", "b#a"
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    with pytest.warns(AuctionWarning) as caught:
        model = Auction(CONFIG | {"data": {"target": "y"}}).fit(path)
    messages = " ".join(str(warning.message) for warning in caught)
    assert "left out 2 of 10 rows" in messages
    assert "1 rows seem to have several labels" in messages
    assert model.labels == ("a", "b", "b#a")


class Pairs(Reader):
    kind = "acme.pairs"
    suffixes = (".pairs",)

    def table(self, source):
        for number, line in enumerate(source.lines(), 1):
            yield number, dict(zip("xy", line.split(";"), strict=True))


def test_a_reader_passed_as_a_plugin(fit, tmp_path):
    model = fit([(f"{k}%", k) for k in range(9)], [Pairs], "train.pairs", header="")
    (path := tmp_path / "new.txt").write_text("0.05;5\n0.07;7\n")
    assert model.evaluate(path, settings={"data.format": "acme.pairs"})["r2"] == pytest.approx(1)
    (path := tmp_path / "new.pairs").write_text("0.5;1\nhalf;2\n")
    with pytest.raises(DataError, match="line 2: 'half' in the column 'x'"):
        model.predict(path)
    path.write_text("0.5\n")
    with pytest.raises(DataError, match=r"cannot be read as acme\.pairs: ValueError"):
        model.predict(path)
    with pytest.raises(ValueError, match=r"data\.format.*did you mean 'arff'"):
        Auction(CONFIG | {"data": {"format": "arf"}})

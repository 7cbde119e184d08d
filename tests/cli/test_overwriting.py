"""No command overwrites an input, or a file that it was not told to write."""

import subprocess
import sys

import pytest

from auction_core import DataError, tools
from auction_core.files import check_output

ROWS = "x,y\n" + "".join(f"{row % 7},{2 * (row % 7) + row % 3}\n" for row in range(40))


@pytest.fixture
def parts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "parts" / "more").mkdir(parents=True)
    for name in ("a.csv", "b.csv", "more/c.csv"):
        (tmp_path / "parts" / name).write_text(ROWS)
    return tmp_path / "parts"


@pytest.mark.parametrize("name", ["train.conll", "test.conll"])
def test_the_demo_leaves_the_users_data(auction, tmp_path, name):
    (tmp_path / name).write_text("mine O\n")
    status, _, err = auction("demo", "-o", tmp_path)
    assert status == 1 and f"{name} is there already" in err
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "mine O\n")]


def test_the_demo_leaves_the_users_model_and_takes_its_own_data_again(auction, tmp_path):
    tools.demo_data(folder=tmp_path)
    (tmp_path / "demo.model").write_text("mine")
    status, _, err = auction("demo", "-o", tmp_path)
    assert status == 1 and "demo.model is there already" in err
    assert (tmp_path / "demo.model").read_text() == "mine"


@pytest.mark.parametrize("data", ["parts", "parts/*.csv", "par*/**/?.csv"])
def test_a_part_of_the_data_is_an_input(auction, parts, data):
    status, _, err = auction("fit", data, "--config", "table", "-o", "parts/a.csv")
    assert status == 1 and "one of the inputs" in err
    assert (parts / "a.csv").read_text() == ROWS


def test_an_input_is_known_under_any_name(parts, tmp_path):
    (tmp_path / "link").symlink_to(parts / "more" / "c.csv")
    (tmp_path / "note.txt").write_text("Ann")
    (tmp_path / "note.ann").write_text("T1\tPER 0 3\tAnn")
    for output, source in (("link", "parts"), ("note.txt", "note.ann"), ("note.ann", "note.txt")):
        with pytest.raises(DataError, match="one of the inputs"):
            check_output(output, inputs=[source])


def test_a_model_beside_the_data_can_be_replaced(auction, parts):
    assert auction("fit", "parts/a.csv", "--config", "table", "-o", "parts/m")[0] == 0
    check_output("parts/m", inputs=["parts"])
    with pytest.raises(DataError, match="one of the inputs"):
        check_output("parts/m", inputs=["parts/m"])
    for command in (["predict"], ["explain"], ["select"]):
        assert "one of the inputs" in auction(*command, "parts/m", "parts", "-o", "parts/b.csv")[2]
    assert "of the inputs" in auction("evaluate", "parts/m", "parts", "--errors", "parts/b.csv")[2]
    assert (
        "of the inputs" in auction("report", "parts/m", "--data", "parts", "-o", "parts/b.csv")[2]
    )


def test_a_file_on_standard_input_is_an_input(parts):
    script = "from auction_core.files import check_output; check_output('parts/a.csv')"
    with (parts / "a.csv").open() as stream:
        done = subprocess.run([sys.executable, "-c", script], stdin=stream, capture_output=True)
    assert b"one of the inputs" in done.stderr

import io
import os
import re
import subprocess
import sys

import pytest

from auction_core._cli import main
from auction_core._cli.check import check
from auction_core._formats.options import AnyOptions
from auction_core._formats.survey import check_columns, survey

COLUMNS = "-DOCSTART- O\n\nJosé I-PÉR\nran O\n\nAnn I-PÉR\nBo B-PÉR\nEd I-PÉR\nsat O\nCy I-PÉR\n"
TABLE = "name;size;[bold]\nJosé;1,5;\x1b[2J\nAnn;;\x1b[2J\n"


@pytest.fixture
def run(capsys, monkeypatch):
    """Run the command, and return its exit status and what it printed, with single spaces."""
    monkeypatch.setitem(main._COMMANDS, "check", check)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main.main(["check", *map(str, arguments)])
        return stop.value.code, re.sub(" +", " ", capsys.readouterr().out).splitlines()

    return run


@pytest.mark.parametrize("config", [[], ["--config", "ner"]])
def test_a_column_file(run, write, config):
    vectors = write("a.vec", "ran 1 0\nsat 0 1\nwon 1 1\n")
    status, lines = run(write("a.txt", COLUMNS), "--dictionary", vectors, *config)
    assert (status, lines[-1]) == (0, "no problems")
    facts = {"format columns", "delimiter space", "scheme iob1", "documents 1", "labels PÉR (4)"}
    assert facts <= set(lines)
    assert any(line.startswith("dictionary") and "28.6%" in line for line in lines)


def test_every_problem_is_listed(run, write):
    status, lines = run(write("a.conll", "a O\nb B-X\nc\n" * 30))
    assert (status, lines[0], lines[-1]) == (1, "format columns", "30 problems")
    assert re.findall(r"line (\d+):", "\n".join(lines)) == [str(n) for n in range(3, 91, 3)]


def test_a_table_from_standard_input(run, monkeypatch):
    data = io.BytesIO(TABLE.encode("cp1252"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(data))
    status, lines = run("-", "--encoding", "cp1252", "--set", "data.missing=[Ann]")
    assert status == 0
    assert {"delimiter semicolon", "decimal mark comma", "encoding cp1252"} <= set(lines)
    assert {"name text 1 José (1)", "size number 1 constant: 1.5"} <= set(lines)
    assert "[bold] text 0 \\x1b[2J (2)" in lines


@pytest.mark.parametrize(
    ("name", "text", "format"),
    [
        ("a.tsv", "Ann\tB-PER\nran\tO\n", "columns"),
        ("a.tsv", "Ann\tN\nran\tV\n\nBo\tN\n", "columns"),
        ("a.tsv", "label\ttext\npos\tgood film\n", "tsv"),
        ("a.txt", "Ann ran far.\nBo did not.\n", "text"),
        ("a.txt", "a,b\n1,2\n", "csv"),
    ],
)
def test_with_no_config_the_content_decides(write, name, text, format):
    assert survey(write(name, text), AnyOptions()).facts["format"] == format


def test_the_columns_that_a_config_names(write):
    found = survey(write("a.csv", "Paid,county\nyes,a\n,b\n"), AnyOptions(), tagged=False)
    check_columns(found, {"target": "paid", "cluster": "country", "weight": None})
    assert "'Paid' is missing in 1 of 2 rows" in found.warnings[0]
    assert "does not vary" in found.problems[0]
    assert "no column 'country'; did you mean 'county'" in found.problems[1]


def test_a_locale_that_is_not_utf8(write):
    script = (
        "from auction_core._cli import check, main\n"
        "main._COMMANDS['check'] = check.check\nmain.main()"
    )
    child = subprocess.run(
        [sys.executable, "-c", script, "check", write("a.csv", TABLE)],
        env=os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
        capture_output=True,
        check=True,
    )
    assert "José (1)".encode() in child.stdout

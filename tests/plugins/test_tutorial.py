"""Follows docs/tutorial.md: writes its files, runs its commands, and compares what it shows."""

import re
import runpy
from pathlib import Path

import pytest

TUTORIAL = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", TUTORIAL, re.DOTALL | re.MULTILINE)


def test_the_tutorial_ends_with_a_win(install, auction, tmp_path, monkeypatch):
    for block in blocks("(?:python|toml|yaml)"):
        (tmp_path / block.split()[1]).write_text(block, "utf-8")
    monkeypatch.syspath_prepend(install(tmp_path))
    monkeypatch.chdir(tmp_path)
    printed = ""
    for program, *arguments in map(str.split, "".join(blocks("sh")).splitlines()):
        if program == "auction":
            status, out, err = auction(*arguments)
            assert status == 0, err
            printed += out
        elif program == "python":
            runpy.run_path(*arguments)
    assert "cycles  (cycles 0.1.0)" in printed
    rules, rhythm = blocks("text")
    assert verdicts(rules) == verdicts(printed)[:4] != []
    assert all(line[line.index("{") :] in printed for line in rhythm.splitlines() if "{" in line)
    assert re.search(r"rhythm .*period=7", printed)
    scores = list(map(float, re.findall(r"^f1 +(\S+)", printed, re.MULTILINE)))
    assert scores == pytest.approx([0.75, 0.93], abs=0.04)
    assert "Please look up [[9726565745926789]]" in (tmp_path / "errors.csv").read_text()
    assert re.search(r"check digit +\d+ +accepted", printed)


def verdicts(text):
    """The rows of tables of rules, without their losses."""
    return re.findall(r"^(\w.*?) +([\d,]+) +(accepted|refused) +(yes|no) ", text, re.MULTILINE)

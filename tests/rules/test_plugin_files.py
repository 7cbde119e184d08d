"""One Python file of components, which runs only when it is named."""

import numpy as np
import pandas as pd
import pytest

from auction_core import Auction, AuctionWarning, Model, PluginError, tools
from auction_core.text import Tagger

SOURCE = """\
import numpy as np

from auction_core import Transform


class Multiple(Transform):
    kind = "mine.multiple.v1"
    rowwise = True
    of_what: int = 7

    def apply(self, values):
        return np.array([str(x)[:1].isdigit() and float(x) % self.of_what == 0 for x in values])
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(SOURCE)
    (tmp_path / "r.yaml").write_text(
        "thirds: {use: mine.multiple.v1, options: {of_what: 3}, column: n}"
    )
    rng = np.random.default_rng(0)
    n = rng.integers(0, 9999, 200)
    pd.DataFrame({"n": n, "y": (n % 3 == 0) + rng.normal(0, 0.1, 200)}).to_csv("t.csv", index=False)
    return tmp_path


def test_every_command_takes_the_file_and_no_model_runs_it(folder, auction):
    fit = ["fit", "t.csv", "--config", "table", "--rules", "r.yaml", "--plugin", "mine.py", "-o"]
    assert auction(*fit, "mine.py")[0] and (folder / "mine.py").read_text() == SOURCE
    status, out, err = auction(*fit, "m")
    assert status == 0 and "thirds" in out, err
    for command in (["predict", "m", "t.csv"], ["show", "m"], ["findings", "m"], ["why", "m", "n"]):
        status, _, err = auction(*command)
        assert status and "--plugin mine.py" in err
        assert auction(*command, "--plugin", "mine.py")[0] == 0
    assert "mine.multiple.v1" in auction("--plugin", "mine.py", "plugins")[1]
    predicted = Model.load("m", plugins=["mine.py"]).predict({"n": [300, 301]})
    assert predicted == pytest.approx([1, 0], abs=0.1)
    (folder / "mine.py").write_text(SOURCE.replace("== 0", "== 1"))
    with pytest.warns(AuctionWarning, match="mine.py has changed"):
        Model.load("m", plugins=["mine.py"])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x = 1\ndef f(:\n", r"mine.py, line 2"),
        ("x = 1\nimport absent\n", r"No module named 'absent'.*mine.py, line 2"),
        ("x = 1\n", "defines no component"),
    ],
)
def test_a_faulty_file_gives_its_line(folder, source, cause):
    (folder / "mine.py").write_text(source)
    with pytest.raises(PluginError, match=cause):
        Auction("table", plugins=["mine.py"])


def test_the_spacy_component_takes_the_file(folder):
    spacy = pytest.importorskip("spacy")
    sentences = [["take", str(n), "now"] for n in range(300)]
    tags = [["O", "O" if n % 7 else "B-WEEKS", "O"] for n in range(300)]
    rules = {"weeks": {"use": "mine.multiple.v1"}}
    Tagger({"task": "tagging"}, rules=rules, plugins=["mine.py"]).fit(sentences, tags).save("m")
    (nlp := spacy.blank("en")).add_pipe("auction_ner", config={"model": "m", "plugin": "mine.py"})
    assert [entity.text for entity in nlp("take 700 or 701 now").ents] == ["700"]
    nlp.to_disk("pipeline")
    with pytest.raises(PluginError, match="using_plugins"):
        spacy.load("pipeline")
    with tools.using_plugins(["mine.py"]):
        nlp = spacy.load("pipeline")
    assert [entity.text for entity in nlp("take 700 or 701 now").ents] == ["700"]


def test_the_hook_of_a_file_may_take_a_role_and_a_kind(folder):
    hook = "\n\ndef auction_components(role, kind):\n    return [Multiple]\n"
    (folder / "mine.py").write_text(SOURCE + hook)
    with tools.using_plugins(["mine.py"]):
        assert "mine.multiple.v1" in str(tools.installed_plugins())


def test_a_changed_tokeniser_is_warned_of(folder):
    source = "from auction_core.text import WebTokenizer\n\n\nclass Mine(WebTokenizer):\n"
    (folder / "mine.py").write_text(source := source + '    kind = "mine.words.v1"\n')
    config = {"task": "tagging", "tokenizer": {"use": "mine.words.v1"}}
    config |= {"features": {"words": {"use": "indicators"}}, "auction": {"locked": ["words"]}}
    sentences, tags = [["Ann", "won"]] * 40, [["B-PER", "O"]] * 40
    Tagger(config, plugins=["mine.py"]).fit(sentences, tags).save("m")
    (folder / "mine.py").write_text(source + "    digits: bool = True\n")
    with pytest.warns(AuctionWarning, match="mine.py has changed"):
        Model.load("m", plugins=["mine.py"])

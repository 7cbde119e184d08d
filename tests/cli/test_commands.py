import json
import os
import signal
import subprocess
import sys

import pytest

from auction_core import Model
from auction_core._tasks.tagging.generated import generated_corpus

SMALL = """\
task: tagging
data: {train: train.conll}
features:
  word: {use: indicators, options: {forms: [shape, lower]}}
  near: {use: window, options: {group: word, offsets: [0, -1, 1]}}
experts:
  words: {use: raw, options: {group: near, limit: 20}}
model: {background: [near], epochs: 1}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, documents in (("train", 100), ("test", 10)):
        lines = []
        for document in generated_corpus(documents, seed=documents).documents():
            lines += ["-DOCSTART- O", ""]
            for sentence in document:
                lines += [*map(" ".join, zip(sentence.tokens, sentence.tags, strict=True)), ""]
        (tmp_path / f"{name}.conll").write_text("\n".join(lines))
    (tmp_path / "small.yaml").write_text(SMALL)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def model(folder, auction):
    status, out, err = auction("fit", "--config", "small.yaml", "-o", "m.model")
    assert status == 0 and "findings" in out and "multinomial" in err and "scheme iob2" in err
    return "m.model"


def test_demo_says_it_is_generated_and_leaves_files_that_work(auction, tmp_path):
    status, out, _ = auction("demo", "-o", tmp_path / "demo")
    assert status == 0 and "generated" in out and "accepted" in out
    assert "ORG  Acme Corp" in out
    _, scores, _ = auction(
        "evaluate", *(tmp_path / "demo" / n for n in ("demo.model", "test.conll")), "--json"
    )
    assert json.loads(scores)["f1"] > 0.95


def test_predict_keeps_every_line_and_needs_no_gold_column(auction, folder, model):
    given = (folder / "test.conll").read_text().splitlines()
    lines = auction("predict", model, "test.conll")[1].splitlines()
    assert [line.rpartition(" ")[0] for line in lines] == given
    (folder / "bare.conll").write_text("\n".join(line.partition(" ")[0] for line in given))
    assert auction("predict", model, "bare.conll", "-o", "out.conll")[:2] == (0, "")
    bare = (folder / "out.conll").read_text().splitlines()
    assert [line.split()[-1:] for line in bare] == [line.split()[-1:] for line in lines]


def test_predict_on_raw_text_gives_offsets(auction, folder, model):
    (folder / "news.txt").write_text("Analysts expect Orion Bank to hire 40 people.\n")
    assert '"start": 16' in auction("predict", model, "news.txt")[1]


def test_evaluate_and_show_print_json(auction, model):
    scores = json.loads(auction("evaluate", model, "test.conll", "--json")[1])
    overall = ["f1", "precision", "recall", "token_precision", "token_recall", "macro_f1"]
    assert list(scores)[:6] == overall
    assert all(0.8 < scores[name] <= 1 for name in (*overall, "f1[PER]"))
    shown = json.loads(auction("show", model, "--json")[1])
    assert [term["name"] for term in shown["terms"]] == Model.load(model).terms != []
    assert shown["rounds"] == len(Model.load(model).ledger)
    assert shown["terms"][0]["name"] in auction("show", model)[1]


def test_a_printed_preset_is_a_config(auction, folder):
    (folder / "mine.yaml").write_text(auction("config", "ner-latent")[1])
    arguments = "train.conll", "--config", "mine.yaml", "--set", "auction.max_rounds=3"
    assert auction("fit", *arguments, "--set", "model.epochs=1", "-o", "m")[0] == 0
    assert Model.load("m").stopped == "max_rounds"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit train.conll --config nerr -o m", "did you mean 'ner'"),
        ("fit --config ner -o m", "no training data"),
        ("fit absent.conll --config ner -o m", "absent.conll"),
        ("fit train.conll --config ner -o train.conll", "one of the inputs"),
        ("fit --config small.yaml -o train.conll", "one of the inputs"),
        ("fit --config small.yaml -o small.yaml", "one of the inputs"),
        ("fit --config small.yaml -o m --checkpoint m", "checkpoint"),
        ("fit train.conll --config ner -o absent/m", "does not exist"),
        ("fit train.conll --config ner -o m --dictionary absent.dict", "absent.dict"),
        ("fit train.conll --config ner -o m --set auction.alpha=much", "auction.alpha"),
        ("predict train.conll test.conll", "not a model file"),
        ("show absent.model", "absent.model"),
        ("config nerr", "did you mean 'ner'"),
    ],
)
def test_a_mistake_gets_a_message_and_harms_no_file(auction, folder, arguments, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    status, out, err = auction(*arguments.split())
    assert (status, out) == (1, "") and message in err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


PLUGIN = """
import itertools, os, signal
from auction_core import Expert, hookimpl

class Trouble(Expert):
    kind = "trouble"

    def react(self, view, verdict):
        if len(view.accepted) == 2 and not view.state:
            view.state["done"] = True
            {trouble}
        return ()

@hookimpl
def auction_components():
    return [Trouble]
"""


@pytest.mark.parametrize(
    ("trouble", "status", "stopped", "message"),
    [
        (f"signal.raise_signal({int(signal.SIGINT)})", 130, "interrupted", "interrupted"),
        ("1 / 0", 1, "plugin error", "expert 'late' (trouble): ZeroDivisionError"),
    ],
)
def test_a_run_that_is_cut_short_saves_its_rounds(folder, trouble, status, stopped, message):
    (folder / "trouble.py").write_text(PLUGIN.format(trouble=trouble))
    (info := folder / "trouble-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: trouble\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[auction_core]\ntrouble = trouble\n")
    # A background job inherits an ignored SIGINT, so ask for what a terminal gives.
    start = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    script = f"{start}; from auction_core._cli.main import main; main()"
    arguments = ["fit", "--config", "small.yaml", "--set", "experts.late.use=trouble", "-o", "m"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments],
        env={**os.environ, "PYTHONPATH": str(folder)},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == status and message in done.stderr and "Traceback" not in done.stderr
    model = Model.load("m")
    assert (model.stopped, len(model.terms)) == (stopped, 2)
    assert "stopped early" in model.summary()

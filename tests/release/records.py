"""What the release did, as kept in recorded/. A record that exists is never made again.

To record more, run `PYTHONPATH=tests python -m release.records` with the release installed.
"""

import contextlib
import dataclasses
import gzip
import io
import json
import re
import tempfile
import warnings
from html import unescape
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
from release import cases
from release.cases import FEW, HELD_OUT, HERE, RAW_TEXTS, RECORDED, RUNS, TRAINING

from auction_core import Auction, Model

SAVED = HERE / "saved"
# Saved models for what the others lack. name: (config, settings, training data)
RAW = {"features": {"inputs": {"use": "columns"}}}
RAW |= {"task": "table", "experts": {"raw": {"use": "raw", "options": {"group": "inputs"}}}}
WORDS = {"task": "tagging", "features": {"word": {"use": "indicators"}}}
MORE_MODELS = {
    "1-table-wide": (RAW, {}, lambda: cases.wide(TRAINING)),
    "1-table-classes": (RAW, {"data.weight": "cases"}, lambda: cases.two_classes(TRAINING)),
    "1-tagging-lowercase": (
        WORDS,
        {"model.lowercase": True, "model.background": ["word"]},
        lambda: cases.tagged(FEW),
    ),
    # With plain labels, `entities` gives every token.
    "1-tagging-plain": (WORDS, {"model.background": ["word"]}, lambda: cases.word_classes(FEW)),
}
GAPS = {"x": [None, 1, 1e6, -1e6], "z": [1, None, 1e6, 1e6], "kind": ["a", None, "new", "b"]}
EXTREMES = ["", "Sales rose .", " ".join(cases.texts(HELD_OUT)), "said that " * 200, "."]
# name: (labelled data, awkward data)
QUESTIONS = {
    "1-table": (cases.numbers, GAPS),
    "1-table-classes": (cases.two_classes, GAPS),
    "1-table-wide": (cases.wide, {"x0": [None, 1, 1e6, -1e6], "x7": [2, None, 0, 0]}),
    "1-table-panel": (None, None),
    "1-tagging": (cases.tagged, RAW_TEXTS),
    "1-tagging-lists": (cases.tagged, RAW_TEXTS),
    "1-tagging-lowercase": (cases.tagged, RAW_TEXTS),
    "1-tagging-plain": (cases.word_classes, RAW_TEXTS),
    "1-documents": (None, RAW_TEXTS),
    "1-documents-gaussian": (None, RAW_TEXTS),
    "1-ratings": (cases.ratings, RAW_TEXTS + EXTREMES),
    "1-senses": (cases.senses, [f"[[Jordan]] {text}" for text in RAW_TEXTS]),
    "1-cloze": (cases.texts, [f"{text} Sales rose ___ Friday" for text in RAW_TEXTS]),
}
REPORTED = ["1-table", "1-table-classes", "1-tagging", "1-senses"]


def command(*arguments):
    (script,) = entry_points(group="console_scripts", name="auction")
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
        script.load()([str(argument) for argument in arguments])
    return out.getvalue()


def answers(name):
    """All that a saved model says, but for its report."""
    model, (labelled, awkward) = Model.load(path := SAVED / f"{name}.model"), QUESTIONS[name]
    found = {"show": json.loads(command("show", path, "--json")), "summary": model.summary()}
    if labelled:
        found["scores"] = model.evaluate(labelled(HELD_OUT))
    if found["show"]["task"] == "tagging":
        found["entities"] = [
            [[e.text, e.label, e.start, e.end, e.probability] for e in model.entities(text)]
            for text in awkward
        ]
    elif awkward:
        found["awkward"] = _predicted(model, awkward)
    if found["show"]["task"] not in ("table", "tagging"):
        explained = [dataclasses.asdict(model.explain(text, count=None)) for text in awkward[:3]]
        found["explain"] = [e | {k: _effects(e[k]) for k in ("words", "terms")} for e in explained]
    if found["show"]["task"] == "cloze":
        starts = ["", "Sales rose", "He flew to ___", *RAW_TEXTS[:2]]
        found["suggest"] = [model.suggest(text, count=2) for text in starts]
    return found


def _effects(pairs):
    """Rounding decides the order of equal effects, and whether a tiny one is listed."""
    return {name: effect for name, effect in pairs if abs(effect) > 1e-3}


def report(name):
    """The page's headings, tables, scores and passages, and the numbers behind its plots."""
    model, data = Model.load(SAVED / f"{name}.model"), QUESTIONS[name][0](HELD_OUT)
    with tempfile.TemporaryDirectory() as folder:
        model.report(path := Path(folder, "page.html"), data=data)
        page = path.read_text("utf-8")
    plots = re.findall(r'id="plot-(\w+)"', page)
    header, body = re.search(r"<header>(.*)</header>(.*)</main>", page, re.DOTALL).groups()
    text = re.sub(r"<[^>]*>", " ", header + re.sub(r"(?s)<p>.*?</p>", "", body))
    drawn = {plot: _drawn(model.plot(plot, data=data)) for plot in plots if plot != "run"}
    return {"text": " ".join(unescape(text).split()), "plots": dict.fromkeys(plots, "") | drawn}


def _drawn(figure):
    numbers = []
    for axes in figure.axes:
        numbers += [bar.get_width() for bars in axes.containers for bar in bars]
        numbers += [np.nanmean(np.abs(line.get_ydata())) for line in axes.lines]
        numbers += [np.abs(dots.get_offsets()).mean() for dots in axes.collections]
    words = [text.get_text() for axes in figure.axes for text in axes.texts]
    return " ".join([*words, *(f"{number:.3f}" for number in numbers)])


def run(name):
    """The ledger of a kept preset's fit, and its predictions."""
    model, data = cases.fitted(name), RUNS[name][2](HELD_OUT)
    ledger = {key: column.tolist() for key, column in model.ledger.items()}
    if name == "cloze":
        data = [text.replace(" in ", " ___ ", 1) for text in data if " in " in text]
    if hasattr(model, "entities"):
        return {"ledger": ledger, "predicted": list(model.predict(data))}
    return {"ledger": ledger, "predicted": _predicted(model, data)}


def _predicted(model, data):
    return (model.predict_proba(data) if model.labels else model.predict(data)).tolist()


def recorded(kind, name):
    return json.loads(gzip.decompress(_path(kind, name).read_bytes()))


def _path(kind, name):
    return RECORDED / f"{kind.__name__}-{name}.json.gz"


def main():
    from release.saved_files import save_model

    warnings.simplefilter("ignore")
    for name, (config, settings, training) in MORE_MODELS.items():
        save_model(name, Auction(config, settings=settings), training, QUESTIONS[name][1])
    for kind, names in ((answers, QUESTIONS), (report, REPORTED), (run, RUNS)):
        for name in names:
            if not (path := _path(kind, name)).exists():
                short = json.loads(json.dumps(kind(name)), parse_float=_six_digits)
                path.write_bytes(gzip.compress(json.dumps(short).encode(), mtime=0))


def _six_digits(text):
    return float(f"{float(text):.6g}")


if __name__ == "__main__":
    main()

"""Makes the files in saved/, from generated data. One that exists is never made again.

For a new task or format, add a line to MODELS and run `python tests/release/saved_files.py`.
"""

import json
import warnings
from pathlib import Path

import numpy as np

from auction_core import Auction, Model
from auction_core._tasks.tagging.generated import generated_corpus
from auction_core.text import Corpus
from featurizers import AttributeDictionary

SAVED = Path(__file__).with_name("saved")
DICTIONARY = SAVED / "1-small.dict"
WORDS = ["Paris", "bought", "unheard-of", "12"]


def texts():
    return [" ".join(sentence.tokens) for sentence in generated_corpus(80, seed=0)]


def table():
    rng = np.random.default_rng(0)
    x, z, noise = rng.normal(size=(3, 600))
    kind = rng.choice(["a", "b", "c"], 600)
    y = 3 * abs(x) + 2 * x * z + 2 * (kind == "b") + 0.5 * noise
    return {"x": x, "z": np.where(noise > 2, np.nan, z), "kind": kind.tolist(), "y": y}


def labelled():
    return {
        "text": texts(),
        "label": ["money" if "rose" in t or "fell" in t else "other" for t in texts()],
    }


def rated():
    return {"text": texts(), "label": [len(text.split()) / 3 for text in texts()]}


def marked():
    sentences = [s for s in generated_corpus(150, seed=0) if any(t[0] == "B" for t in s.tags)]
    firsts = [next(at for at, tag in enumerate(s.tags) if tag[0] == "B") for s in sentences]
    return {
        "text": [
            " ".join(f"[[{word}]]" if at == first else word for at, word in enumerate(s.tokens))
            for s, first in zip(sentences, firsts, strict=True)
        ],
        "label": [s.tags[first][2:] for s, first in zip(sentences, firsts, strict=True)],
    }


SENTENCES = ["Nina Walsh flew from Oslo to Zürich on Friday .", "Acme Corp said that sales rose ."]
# name: (preset, settings, training data, data to predict)
MODELS = {
    "1-tagging": ("ner", {}, lambda: generated_corpus(200, seed=0), SENTENCES),
    "1-table": (
        "table",
        {},
        table,
        {"x": [-1.5, 0.2, 9], "z": [1, None, -1], "kind": ["a", "b", "c"]},
    ),
    "1-documents": ("documents", {}, labelled, SENTENCES),
    "1-ratings": ("ratings", {}, rated, SENTENCES),
    "1-senses": (
        "senses",
        {},
        marked,
        ["[[Jordan]] flew to Oslo .", "In [[Jordan]] , costs fell ."],
    ),
    "1-cloze": ("cloze", {"model.choices": ["in", "on"]}, texts, ["Sales rose ___ Friday ."]),
}


def outputs(model, data):
    """Numbers and labels that a model gives, in a form that JSON can hold."""
    if hasattr(model, "entities"):
        found = model.entities("\n".join(data))
        tags = model.predict(Corpus.from_sentences([text.split() for text in data]))
        return [*tags, *([e.text, e.label] for e in found)], [e.probability for e in found]
    if model.labels:
        return model.predict(data).tolist(), model.predict_proba(data).ravel().tolist()
    return [], model.predict(data).tolist()


def main():
    warnings.simplefilter("ignore")
    if not DICTIONARY.exists():
        sentences = [sentence.tokens for sentence in generated_corpus(300, seed=0)]
        AttributeDictionary.build(sentences, rank=8).save(DICTIONARY)
        loaded = AttributeDictionary.load(DICTIONARY)
        vectors = {name: loaded.vectors(WORDS, bundle=name).tolist() for name in loaded.bundles}
        DICTIONARY.with_suffix(".json").write_text(json.dumps(vectors) + "\n")
    for name, (preset, settings, training, data) in MODELS.items():
        if not (path := SAVED / f"{name}.model").exists():
            dictionary = None if preset == "table" else DICTIONARY.relative_to(Path.cwd())
            Auction(preset, dictionary=dictionary, settings=settings).fit(training()).save(path)
            model = Model.load(path)
            labels, numbers = outputs(model, data)
            story = {"terms": model.terms, "rounds": len(model.ledger)}
            expected = {"data": data, "labels": labels, "numbers": numbers, **story}
            path.with_suffix(".json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()

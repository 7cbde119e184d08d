"""Makes the files in saved/, from generated data. One that exists is never made again.

For a new task, transform or format, add to MODELS and run `python tests/release/saved_files.py`
from the root of the checkout. A name starts with the model's format, or with the release that
saved it.
"""

import json
import os
import warnings
from itertools import product
from pathlib import Path

import numpy as np

from auction_core import Auction, Featurizer, Model
from auction_core._api.feature import Stack
from auction_core._recipes.linear import InverseLink
from auction_core._tasks.tagging.generated import generated_corpus
from auction_core.text import Corpus
from featurizers import AttributeDictionary

SAVED = Path(__file__).with_name("saved")
ROOT = SAVED.parents[2]
DICTIONARY = SAVED / "1-small.dict"
LARGE = SAVED / "generated.vec"  # It is there only while the files are being made.
ENCODER = SAVED / "encoder"
PRETRAINED = [SAVED / name for name in ("token-classifier", "text-classifier", "pipeline")]
ENVIRONMENT = {
    "AUCTION_ENCODERS": os.pathsep.join(map(str, [ENCODER, *PRETRAINED])),
    "AUCTION_CACHE_GB": "0",
}
WORDS = ["Paris", "bought", "unheard-of", "12"]


def texts():
    return [" ".join(sentence.tokens) for sentence in generated_corpus(80, seed=0)]


def large_dictionary():
    """The small one's words, and then enough generated ones for some to be held roughly."""
    small = AttributeDictionary.load(DICTIONARY)
    made = ["".join(word) for word in product("abcdefghijklmnopqrstuvz", repeat=3)]
    made = [word for word in made if word not in small.words] + ["zzab", "zzba", "zzac"]
    vectors = [*small.vectors(small.words), *np.random.default_rng(0).normal(size=(len(made), 8))]
    rows = zip([*small.words, *made], vectors, strict=True)
    lines = (" ".join([word, *map(str, vector)]) + "\n" for word, vector in rows)
    LARGE.write_text("".join(lines), "utf-8")
    return LARGE.relative_to(ROOT)


def table():
    rng = np.random.default_rng(0)
    x, z, noise = rng.normal(size=(3, 600))
    kind = rng.choice(["a", "b", "c"], 600)
    y = 3 * abs(x) + 2 * x * z + 2 * (kind == "b") + 0.5 * noise
    return {"x": x, "z": np.where(noise > 2, np.nan, z), "kind": kind.tolist(), "y": y}


def rugged():
    rng = np.random.default_rng(0)
    (x, z), kind = rng.uniform(-1, 1, (2, 2000)), rng.integers(0, 30, 2000)
    y = np.sin(6 * x) + np.sin(4 * x) * np.sin(4 * z) + np.sin(kind) / 3 + rng.normal(0, 0.3, 2000)
    y += 4 * (x > 0) * (z > 0) * (kind % 2)
    return {"x": x, "z": z, "kind": [f"k{at}" for at in kind], "y": y}


def labelled():
    return {
        "text": texts(),
        "label": ["money" if "rose" in t or "fell" in t else "other" for t in texts()],
    }


def tagged():
    cues = ["rose", "fell", "said"]
    return {"text": texts(), "label": [[cue for cue in cues if cue in text] for text in texts()]}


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


def panel():
    rng = np.random.default_rng(0)
    unit, time = np.divmod(np.arange(120), 6)
    x, z, noise = rng.lognormal(size=(3, 120))
    day = np.datetime64("2024-01-01") + 40 * time
    return {"unit": unit, "day": day.astype(str), "x": x, "z": z, "y": x + noise}


def policies():
    rng = np.random.default_rng(0)
    x, years = rng.normal(size=300), rng.uniform(0.1, 1, 300)
    claims = rng.poisson(years * np.exp(x))
    return {"x": x, "years": years, "kind": ["a", "b"] * 150, "any": claims > 0, "y": claims}


def of_family(family, model=(), **data):
    data = {"force": "x", "target": "y", **data}
    config = {"task": "table", "data": data, "model": {"family": family, **dict(model)}}
    return config, {}, policies, {"x": [-1, 0.5], "years": [1, 0.25], "kind": ["a", "b"]}


class Offered(Featurizer):
    """What a few experts would offer, so that it can be locked in a model whatever its worth."""

    kind = "test.offered"

    def features(self, view):
        from experts.bumps import Bump
        from experts.kernel import Kernel
        from experts.pca import Pca
        from experts.smooths import Smooths

        x, z = view.group("inputs")
        yield Bump(centres=(1, 1), widths=(1, 2)).of(x, z)
        yield Stack().of(x * x, x * z)
        yield InverseLink(link="logit").of(z)
        yield from Kernel(group="inputs", centers=2).start(view)
        yield from Pca(group="inputs", components=1).start(view)
        yield from Smooths(group="inputs", along="z", lengths=[10]).start(view)


class Encoded(Featurizer):
    """The encoder's blocks, with its folder named so that the model holds no absolute path."""

    kind = "test.encoded"

    def features(self, view):
        from featurizers.encoder.texts import TextEncoder
        from featurizers.encoder.words import Encoder

        options = {"model": str(ENCODER), "exact": True}
        words = Encoder(**options, layers=[2], window=20).features(view)
        for block in (*words, *TextEncoder(**options, columns="word").features(view)):
            named = block.transform.encoder.model_copy(update={"name": ENCODER.name})
            yield block.transform.model_copy(update={"encoder": named}).of(*block.inputs)


def locking(task, features, **more):
    """A config whose model holds these groups, for the transforms that no preset is sure to use."""
    config = {"task": task, "features": features, **more}
    return config | {"auction": {"locked": list(features)[1:]}}


def use(kind, **options):
    return {"use": kind, "options": options}


OF_PANELS = {
    "inputs": use("numbers", columns=["x", "z"]),
    "tamed": use("tamed", columns="x"),
    "ranks": use("ranks", columns="z"),
    "dates": use("dates", seasons=["weekday"]),
    "spikes": use("spikes", columns="unit", min_count=2, ratio=0),
    "past": use("lags", columns="x", unit="unit", time="day", lags=[1]),
    "near": use("neighbors", columns="z", coordinates=["unit"], time="day"),
    "offered": use(Offered.kind),
}
OF_WORDS = {
    "state": use("states"),
    "classes": use("classes", group="state", sizes=[4]),
    "mentions": use("mentions", group="state"),
    "smooth": use("smooth", group="state", lengths=[3]),
    "lists": use("word_lists", files=[SAVED.relative_to(ROOT) / "places.txt"]),
}
OF_RARE_WORDS = {
    "state": use("states"),
    "near": use("window", group="state", offsets=[0, -1]),
    "usage": use("usage"),
}
SENTENCES = ["Nina Walsh flew from Oslo to Zürich on Friday .", "Acme Corp said that sales rose ."]
TEXT_RULES = {
    "firms": r"\b[A-Z]\w+ (Corp|Inc|Group|Bank|Systems|Motors|Holdings|Airlines)\b",
    "places": ["Oslo", "paris", "Tokyo", "Cairo", "Peru", "Kenya", "Texas", "Norway"],
}
FORMULAS = {
    "size": "abs(x) + exp(x / 9) + ln(2 + sin(x)) + cos(atan2(x, 2)) / 9",
    "both": "coalesce(x * z, 0) + floor(x ^ 2) / 9",
    "name": "CASE WHEN upper(trim(kind)) || 'x' LIKE 'B_' THEN replace(lower(kind), 'b', 'c') "
    "ELSE left(CAST(length(kind) + strpos(kind, 'q') AS TEXT), 1) END",
}


def pretrained(task, classifier):
    """A config that locks what a tiny classifier and a tiny spaCy pipeline say."""
    paths = [str(path.relative_to(ROOT)) for path in (classifier, PRETRAINED[2])]
    features = {"spare": use("columns"), "said": use("huggingface", model=paths[0], exact=True)}
    return locking(task, features | {"ruled": use("spacy", model=paths[1])})


# name: (config, settings, training data, data to predict)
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
    "1-table-panel": (
        locking("table", OF_PANELS),
        {},
        panel,
        {key: values[:14].tolist() for key, values in panel().items()},
    ),
    "1-tagging-lists": (
        locking("tagging", OF_WORDS),
        {},
        lambda: generated_corpus(100, seed=0),
        [*SENTENCES, "Oslo said that Nina Walsh rose ."],
    ),
    "1-tagging-encoder": (
        locking("tagging", {"state": use("states"), "encoded": use(Encoded.kind)}),
        {},
        lambda: generated_corpus(100, seed=0),
        SENTENCES,
    ),
    "3-tagging-encoder": (
        locking("tagging", {"state": use("states"), "encoded": use(Encoded.kind)}),
        {},
        lambda: generated_corpus(100, seed=0),
        SENTENCES,
    ),
    "2-tagging": (
        "ner",
        {"auction.max_terms": 3, "features.domain.options.english": False},
        lambda: generated_corpus(100, seed=0),
        [*SENTENCES, SENTENCES[0].lower(), SENTENCES[1].upper()],
    ),
    "2-tagging-compact": (
        locking("tagging", OF_RARE_WORDS, model={"compact": True}),
        {},
        lambda: generated_corpus(100, seed=0),
        [*SENTENCES, "Then zzab met Zzba in abc-zzac ."],
    ),
    "1-documents-gaussian": ("documents", {"model.classifier": "gaussian"}, labelled, SENTENCES),
    "2-multilabel": (
        "multilabel",
        {
            "features.meaning": use("pooled"),
            "features.nearest": use("nearest", group="meaning"),
            "auction.locked": ["nearest"],
        },
        tagged,
        SENTENCES,
    ),
    "2-table-poisson": of_family("poisson", exposure="years"),
    "2-table-gamma": of_family("gamma", target="years"),
    "2-table-tweedie": of_family("tweedie", {"power": 1.3}, offset="years"),
    "2-table-ordinal": of_family("ordinal"),
    "2-table-cox": of_family("cox", target="years", event="any", strata="kind"),
    "2-table-seconds": (
        {"task": "table", "data": {"force": "at"}},
        {},
        lambda: {"at": np.datetime64("2024-01-01", "ms") + np.arange(600), "y": table()["y"]},
        {"at": ["2024-01-01 00:00:00.25", "2024-01-01 00:00:00.5"]},
    ),
    "2-table-boosted": (
        "table-boosted",
        {"experts.trees.options.rounds": 12, "experts.trees.options.rate": 0.4},
        rugged,
        {"x": [-0.5, 0.2, 9], "z": [0.3, None, -1], "kind": ["k1", "k3", "new"]},
    ),
    "3-table-rules": (
        {"task": "table", "rules": FORMULAS},
        {},
        table,
        {"x": [-1.5, 0.2, 9], "z": [1, None, -1], "kind": ["a", "b", "c"]},
    ),
    "3-tagging-rules": (
        {"task": "tagging", "rules": TEXT_RULES},
        {"rules.days": {"pattern": "^[A-Z].*day$", "label": "DAY", "hard": True}},
        lambda: generated_corpus(100, seed=0),
        SENTENCES,
    ),
    "3-documents-rules": (
        {"task": "documents", "rules": TEXT_RULES, "features": {"meaning": use("pooled")}},
        {"model.scope": "meaning", "rules.moved": ["rose", "fell"]},
        labelled,
        SENTENCES,
    ),
    "3-tagging-encoder-classifiers": (
        pretrained("tagging", PRETRAINED[0]),
        {},
        lambda: generated_corpus(100, seed=0),
        SENTENCES,
    ),
    "3-documents-encoder-classifiers": (
        pretrained("documents", PRETRAINED[1]),
        {},
        labelled,
        SENTENCES,
    ),
    "3-table-tariff": (
        "tariff",
        {},
        rugged,
        {"x": [-0.5, 0.2, 9], "z": [0.3, None, -1], "kind": ["k1", "k3", "new"]},
    ),
    "3-table-stairs": (
        "tariff",
        {"model.tables": False},
        rugged,
        {"x": [-0.5, 0.2, 9], "z": [0.3, None, -1], "kind": ["k1", "k3", "new"]},
    ),
    "2-table-learned": (
        {
            "task": "table",
            "features": {"inputs": use("columns")},
            "experts": {"pool": use("learned", group="inputs"), "raw": use("raw", group="inputs")},
        },
        {},
        table,
        {"x": [-1.5, 0.2, 9], "z": [1, None, -1], "kind": ["a", "b", "c"]},
    ),
}


def outputs(model, data):
    """Numbers and labels that a model gives, in a form that JSON can hold."""
    if hasattr(model, "entities"):
        found = model.entities("\n".join(data))
        tags = model.predict(Corpus.from_sentences([text.split() for text in data]))
        return [*tags, *([e.text, e.label] for e in found)], [e.probability for e in found]
    if model.labels:
        return model.predict(data).tolist(), model.predict_proba(data).ravel().tolist()
    if model.describe()["family"] == "cox":
        return [], [*model.predict(data), *model.predict_survival(data, [0.5]).ravel()]
    return [], model.predict(data).tolist()


def save_model(name, auction, training, data):
    if not (path := SAVED / f"{name}.model").exists():
        auction.fit(training()).save(path)
        model = Model.load(path)
        labels, numbers = outputs(model, data)
        story = {"terms": model.terms, "rounds": len(model.ledger)}
        expected = {"data": data, "labels": labels, "numbers": numbers, **story}
        path.with_suffix(".json").write_text(json.dumps(expected) + "\n")


def main():
    warnings.simplefilter("ignore")
    os.environ.update(ENVIRONMENT)
    if not DICTIONARY.exists():
        sentences = [sentence.tokens for sentence in generated_corpus(300, seed=0)]
        AttributeDictionary.build(sentences, rank=8).save(DICTIONARY)
        loaded = AttributeDictionary.load(DICTIONARY)
        vectors = {name: loaded.vectors(WORDS, bundle=name).tolist() for name in loaded.bundles}
        DICTIONARY.with_suffix(".json").write_text(json.dumps(vectors) + "\n")
    for name, (config, settings, training, data) in MODELS.items():
        dictionary = None if "table" in name else DICTIONARY.relative_to(ROOT)
        dictionary = large_dictionary() if "compact" in name else dictionary
        auction = Auction(
            config, dictionary=dictionary, settings=settings, plugins=[Offered, Encoded]
        )
        save_model(name, auction, training, data)
    LARGE.unlink()


if __name__ == "__main__":
    main()

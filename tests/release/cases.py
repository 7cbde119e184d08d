"""Generated data for the saved models. Their answers depend on it, so it must never change."""

from pathlib import Path

import numpy as np

from auction_core.text import Corpus

HERE = Path(__file__).parent
RECORDED = HERE / "recorded"
RAW_TEXTS = [
    "Write to nina.walsh+news@example.org or <Nina_Walsh@mail.example.co.uk> in Oslo.",
    "Acme Corp rose (see https://example.org/a?b=1&c=Oslo#top), said www.example.org/Paris.",
    "Nina Walsh flew from\nOslo to Paris, and Acme\nCorp said that sales,\nin Lima, fell.\n\nOslo",
    "Dr. O'Brien didn't pay $1,234.50 in the U.S. at 12:30... “It's Zu\u0308rich’s!”\r\n"
    "A co-\nop 東京 👍🏽",
    "NINA WALSH FLEW TO OSLO. nina walsh flew to oslo. @Acme #Paris",
]


def sentences(part):
    """The words and the tags of the sentences in a slice."""
    lines = (RECORDED / "generated.txt").read_text("utf-8").splitlines()[part]
    cells = [[cell.partition("|") for cell in line.split()] for line in lines]
    return [([c[0] for c in line], [c[2] or "O" for c in line]) for line in cells]


def tagged(part):
    return Corpus.from_sentences(*zip(*sentences(part), strict=True))


def word_classes(part):
    words = [words for words, _ in sentences(part)]
    return Corpus.from_sentences(words, [list(map(_word_class, line)) for line in words])


def _word_class(word):
    return "NAME" if word.istitle() else "WORD" if word.isalpha() else "MARK"


def texts(part):
    return [" ".join(words) for words, _ in sentences(part)]


def ratings(part):
    lengths = np.array([len(words) for words, _ in sentences(part)])
    price, noise = np.random.RandomState(0).normal(size=(len(lengths), 2)).T
    return {"text": texts(part), "price": price, "label": lengths / 3 + 0.7 * price + 0.4 * noise}


def senses(part):
    rows = {"text": [], "label": []}
    for words, tags in sentences(part):
        for at in [at for at, tag in enumerate(tags) if tag != "O"][:1]:
            rows["text"].append(" ".join([*words[:at], f"[[{words[at]}]]", *words[at + 1 :]]))
            rows["label"].append(tags[at][2:])
    return rows


def _table(part, response, **more):
    rng = np.random.RandomState(0)
    x, z, noise, gap = rng.normal(size=(4, 640))
    kind = rng.choice(["a", "b", "c"], 640)
    y = response(x + abs(x) + x * z + (kind == "b"), z, noise)
    columns = {"x": x, "z": np.where(gap > 1.5, np.nan, z), "kind": kind, **more, "y": y}
    return {name: values[part].tolist() for name, values in columns.items()}


def numbers(part):
    return _table(part, lambda signal, z, noise: signal + 0.5 * noise)


def two_classes(part):
    rows = np.arange(640)
    more = {"site": rows // 4, "cases": 1.0 + rows % 3}
    return _table(part, lambda signal, z, noise: np.where(signal + noise > 1, "yes", "no"), **more)


def three_classes(part):
    names = np.array(["low", "mid", "high"])
    return _table(part, lambda signal, z, noise: names[np.digitize(signal + z + noise, [0, 2])])


def wide(part):
    values = np.random.RandomState(0).normal(size=(140, 2002)) + 3
    columns = {f"x{at}": column for at, column in enumerate(values[part, 1:].T)}
    return columns | {"y": (4 * values[:, 1] - 3 * values[:, 8] + values[:, 0])[part]}


HELD_OUT, TRAINING, FEW = slice(40), slice(40, None), slice(40, 120)

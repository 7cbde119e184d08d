import random

import pytest

from featurizers import AttributeDictionary

NOUN_STEMS = ["pay", "ship", "treat", "move", "base", "pave", "place", "state", "agree"]
VERB_STEMS = ["walk", "lift", "push", "call", "mark", "pack", "kick", "lock", "pull", "fill"]
CLASSES = {
    "determiner": ["the", "a", "every", "some"],
    "noun": [stem + "ment" for stem in NOUN_STEMS],
    "verb": [stem + "ed" for stem in VERB_STEMS],
    "name": ["Ana", "Boris", "Chen", "Dara", "Émile"],
}


@pytest.fixture(scope="session")
def sentences():
    """Generated sentences in which a word's class decides its neighbours, and some shuffled."""
    draw = random.Random(0)
    order = ["determiner", "noun", "verb", "name"]
    regular = [[*(draw.choice(CLASSES[kind]) for kind in order), "."] for _ in range(600)]
    return regular + [[*draw.sample(words[:-1], 4), "."] for words in regular[:150]]


@pytest.fixture(scope="session")
def classes():
    return CLASSES


@pytest.fixture(scope="session")
def dictionary(sentences):
    return AttributeDictionary.build(sentences, rank=5)


@pytest.fixture
def text_file(tmp_path, sentences):
    path = tmp_path / "corpus.txt"
    path.write_text("".join(" ".join(words) + "\n" for words in sentences), encoding="utf-8")
    return path

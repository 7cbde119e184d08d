"""A saved model of texts shows no word of one document, no address and no long number."""

import zipfile

import numpy as np
import pytest

from auction_core import Auction
from auction_core._tasks.tagging.generated import generated_corpus
from auction_core.text import Corpus, DocumentIndex, is_private, showable
from featurizers import AttributeDictionary

NOTE = "for Zorabel Quintrick , yes Zorabel of Xyqw , in Zorabel to the end".split()  # noqa: SIM905
CONTACT = "4111111111111111 zq@clinic.example to 7381 9264 5550 of qvex . wyb @ zumf . org".split()  # noqa: SIM905
SECRETS = ["zorab", "quintr", "xyqw", "41111", "zq@", "7381", "9264", "qvex", "zumf"]
WORDS = {"a": ["bread", "soup", "rice", "tea"], "b": ["goal", "match", "team", "ball"]}


def texts(*, foreign=False):
    """Token lists and labels. One note comes in three copies, and a contact in many texts."""
    rng, rows = np.random.default_rng(0), []
    for row in range(120):
        label = "ab"[row % 2]
        words = [*rng.choice(WORDS[label], 3), "of", *rng.choice([*WORDS["a"], *WORDS["b"]], 9)]
        words = [word[::-1] + "ek" if foreign and word != "of" else str(word) for word in words]
        rows.append(([*words, "in", *CONTACT * (row % 20 == 0)], label))
    return rows + [(NOTE, "a")] * 3


def readable(model, folder):
    model.save(folder / "model")
    with zipfile.ZipFile(folder / "model") as archive:
        members = [archive.read(name) for name in archive.namelist()]
    # Digests and the digits of coefficients hold any short number by chance.
    strings = [member.lower() for member in members if len(member) < 2**21]
    found = {s for s in SECRETS if not s.isdigit() and any(s.encode() in m for m in strings)}
    quoted = {s for s in SECRETS for mark in '" ' if f"{mark}{s}".encode() in strings[1]}
    return found | quoted


def data_for(task, rows):
    text, labels = [" ".join(words) for words, _ in rows], [label for _, label in rows]
    if task == "cloze":
        return text
    if task == "senses":
        return {"tokens": [words for words, _ in rows], "index": [1] * len(rows), "label": labels}
    return {
        "text": text,
        "label": [float(x == "a") for x in labels] if task == "ratings" else labels,
    }


@pytest.mark.parametrize("task", ["documents", "ratings", "multilabel", "senses", "cloze"])
@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
def test_a_model_of_rows_shows_no_secret(task, tmp_path):
    model = Auction(task).fit(data_for(task, texts(foreign=True)))
    assert model.terms and readable(model, tmp_path) == set()


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
def test_they_are_kept_on_request(tmp_path):
    model = Auction("documents", settings={"private": False}).fit(data_for("documents", texts()))
    assert readable(model, tmp_path) >= {"zorab", "quintr", "xyqw", "41111", "zq@", "7381"}


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
def test_a_factor_beside_the_text_shows_none(tmp_path):
    labels = ["a", "b"] * 100
    data = {
        "text": ["the same few words"] * 200,
        "sender": [f"zq@{label}.example" for label in labels],
        "desk": ["Zorabel", *labels[1:]],
        "label": labels,
    }
    model = Auction("documents").fit(data)
    assert any("desk" in term for term in model.terms) and readable(model, tmp_path) == set()


@pytest.mark.parametrize("preset", ["ner", "tags"])
def test_a_tagger_shows_none_nor_do_the_dictionaries_in_it(preset, tmp_path):
    documents = [[(s.tokens, s.tags) for s in d] for d in generated_corpus(40, seed=0).documents()]
    for document in documents[:5]:
        document.append((CONTACT, ["O"] * len(CONTACT)))
    documents += [[(NOTE, ["B-PER" if word.istitle() else "O" for word in NOTE])] * 4]
    sentences, tags = zip(*(pair for document in documents for pair in document), strict=True)
    ids = [at for at, document in enumerate(documents) for _ in document]
    (tmp_path / "own.txt").write_text("\n".join(map(" ".join, sentences)))
    settings = {"unlabelled": str(tmp_path / "own.txt")}
    settings |= {"model.uncased": 1, "model.background": ["domain", "words", "affixes"]}
    auction = Auction(preset, dictionary=AttributeDictionary.build(sentences), settings=settings)
    model = auction.fit(Corpus.from_sentences(sentences, tags, documents=ids))
    assert readable(model, tmp_path) == set()


def test_what_may_be_shown():
    documents = [["Ann", "Ann", "met", "Bo", "555", "0142"], ["Bo", "met", "12", "555", "0142"]]
    tokens, ids = [word for words in documents for word in words], np.repeat([0, 1], [6, 5])
    assert showable(tokens, ids) == {"met", "Bo"}
    assert showable(tokens, None) == set(tokens)
    private = [
        "a@b.org",
        "https://x.io/a",
        "www.x.de",
        "10.0.0.1",
        "555-0142",
        "DE89370400",
        "١٢٣٤٥٦",
    ]
    assert all(map(is_private, private))
    assert not any(map(is_private, ["1996", "12.5", "U.S.", "@home", "and/or", "3-1", "25,000"]))


def test_an_index_is_never_saved_and_so_finds_a_rare_word():
    index = DocumentIndex(["tea for two", "tea for Zorabel", "tea"])
    assert [at for at, _ in index.nearest("Zorabel")] == [1]

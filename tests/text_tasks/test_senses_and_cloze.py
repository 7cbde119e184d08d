import json

import numpy as np
import pytest
from scipy import special, stats

from auction_core import AuctionWarning, ConfigError, DataError
from auction_core._tasks.cloze.next_word import _latent_model, fit_next_word
from auction_core.text import Cloze, SenseClassifier

CHOICES = {"model.choices": ["in", "on", "with"]}
PLACES = {
    "in": ["box", "room", "city"],
    "on": ["table", "roof", "bench"],
    "with": ["friend", "dog"],
}


def sentences(count, seed=0):
    rng = np.random.default_rng(seed)
    words = rng.choice(list(PLACES), count)
    starts = rng.choice(["She sat", "He slept", "They waited"], count)
    return [f"{a} {w} the {rng.choice(PLACES[w])}." for a, w in zip(starts, words, strict=True)]


@pytest.fixture(scope="module")
def senses():
    """Every text has the word twice, so only the mark can tell the senses apart."""
    marked = ["the river [[bank]] is by a savings bank", "the river bank is by a savings [[bank]]"]
    return SenseClassifier().fit(marked * 15, ["shore", "firm"] * 15)


@pytest.fixture(scope="module")
def cloze():
    return Cloze(settings=CHOICES).fit(sentences(300))


def test_the_marked_word_decides(senses):
    texts = ["A river bank near a savings [[bank]]", "A river [[bank]] near a savings bank"]
    assert senses.predict(texts).tolist() == ["firm", "shore"]
    given = {"tokens": [["A", "river", "bank", "near", "a", "savings", "bank"]] * 2}
    np.testing.assert_array_equal(
        senses.predict_proba({**given, "index": [6, 2]}), senses.predict_proba(texts)
    )
    assert dict(senses.explain(texts[1]).words)["river"] > 0


def test_a_bad_mark_or_index_is_named_by_its_line(senses, tmp_path):
    with pytest.raises(DataError, match=r"row index 1.*has 0"):
        senses.predict(["a [[bank]]", "a bank"])
    path = tmp_path / "rows.jsonl"
    path.write_text('{"tokens": ["a"], "index": 0}\n{"tokens": ["a", "bank"], "index": 2}\n')
    with pytest.raises(DataError, match=r"line 2.*none of 2 tokens"):
        senses.predict(path)


def test_senses_from_the_command_line(auction, tmp_path):
    pairs = [("river", "shore"), ("savings", "firm")] * 10
    rows = [{"tokens": ["the", word, "bank"], "index": 2, "label": label} for word, label in pairs]
    train, model, new = tmp_path / "train.jsonl", tmp_path / "model", tmp_path / "new.csv"
    train.write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert auction("fit", train, "--config", "senses", "-o", model)[0] == 0
    assert json.loads(auction("evaluate", model, train, "--json")[1])["accuracy"] == 1
    new.write_text("id,text\n7,a river [[bank]]\n")
    assert auction("predict", model, new)[1].splitlines()[1].startswith("7,a river [[bank]],shore,")


def test_a_blank_is_filled_from_what_follows(cloze):
    texts = ["We stood ___ the roof.", "We stood _____ the city."]
    assert cloze.predict(texts).tolist() == ["on", "in"]
    assert cloze.evaluate(sentences(50, seed=1))["accuracy"] == 1


def test_the_hidden_word_does_not_leak():
    rng = np.random.default_rng(0)
    lines = [f"She sat {word} the mat" for word in rng.choice(["in", "on", "with"], 600)]
    assert Cloze(settings=CHOICES).fit(lines[:300]).evaluate(lines[300:])["accuracy"] < 0.45


def test_suggestions(cloze, tmp_path):
    found = cloze.suggest("She sat on the", count=3)
    assert {word for word, _ in found} == set(PLACES["on"])
    cloze.save(tmp_path / "model")
    assert Cloze.load(tmp_path / "model").suggest("She sat on the ___", count=3) == found
    assert sum(chance for _, chance in cloze.suggest("zzz", count=99)) == pytest.approx(1)


def test_without_states_the_next_word_is_kneser_ney():
    lines = [["a", "b", "c"], ["a", "b", "c"], ["a", "b", "d"], ["e", "b", "c"]]
    model = fit_next_word(lines, tuple("abcde"), lambda words: np.zeros((len(words), 1)))
    chances = model.probabilities(model.triples(lines[:1])[2:, :2])[0]
    # Of the 6 distinct bigrams, one ends in c. Two words precede "b c", and one "b d".
    bigram = (2 - 0.8) / 3 + 0.8 * 2 / 3 * (1 / 6)
    assert chances[model.words.index("c")] == pytest.approx((2 - 0.8) / 3 + 0.8 * 2 / 3 * bigram)


def test_the_latent_model_is_a_ratio_of_gaussians():
    rng = np.random.default_rng(0)
    states, triples = rng.normal(size=(12, 1)), rng.integers(10, size=(20_000, 3))
    triples[::2, 2] = triples[::2, 1]
    transition, bias = _latent_model(states, triples)
    past, later = np.c_[states[triples[:, :2], 0], np.ones(20_000)], states[triples[:, 2], 0]
    slopes = np.linalg.lstsq(past, later)[0]
    expected = np.log(np.bincount(triples[:, 2]))
    expected += stats.norm.logpdf(states[:10, 0], past[0] @ slopes, (later - past @ slopes).std())
    expected -= stats.norm.logpdf(states[:10, 0], later.mean(), later.std())
    found = past[0, :2] @ transition @ states[:10].T + bias
    np.testing.assert_allclose(special.softmax(found), special.softmax(expected), atol=1e-3)


def test_cloze_refusals(cloze):
    with pytest.raises(ConfigError, match="must be one token"):
        Cloze(settings={"model.choices": ["in", "out of"]})
    with pytest.raises(DataError, match="must have two of the choices"):
        Cloze().fit(["only in here"])
    with pytest.warns(AuctionWarning, match="lacks 'of', 'to', 'for'"):
        assert Cloze().fit(sentences(30)).labels == ("in", "on", "with")
    with pytest.raises(DataError, match="one blank, written ___, and has 2"):
        cloze.predict(["___ and ___"])


def test_cloze_from_the_command_line(auction, tmp_path):
    train, model, new = tmp_path / "train.txt", tmp_path / "model", tmp_path / "new.txt"
    train.write_text("\n".join(sentences(100)))
    arguments = "--config", "cloze", "--set", "model.choices=[in, on, with]", "-o", model
    assert auction("fit", train, *arguments)[0] == 0
    scores = json.loads(auction("evaluate", model, train, "--json")[1])
    assert scores["next_top1"] < scores["next_top5"] == scores["accuracy"] == 1
    new.write_text("Well, he slept ___ the bench.\nSo, they waited ___ the dog.\n")
    lines = auction("predict", model, new)[1].splitlines()
    assert [json.loads(line)["prediction"] for line in lines] == ["on", "with"]

"""Scores by label, mistakes, probabilities, choices at prediction, and what to label next."""

import csv
import json
from itertools import pairwise

import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from auction_core import ConfigError, DataError
from auction_core._formats.text.schemes import Span
from auction_core._stats.chain.calibration import calibrated
from auction_core._stats.chain.fit import HeldOutScores, Weights
from auction_core._tasks.picking import Prospect, pick
from auction_core._tasks.tagging.mistakes import mistakes
from auction_core.text import Corpus, Tagger, read_conll

KNOWN = "Maria Novak flew from Paris to Oslo on Monday ."
ODD = [
    "Jordan met Victoria near Lincoln Harbor .",
    "Washington and Zorblat Quux sued Baker .",
    "Meyer Boston thanked Pioneer Adams today .",
]
TRUTH = [
    "B-PER O B-PER O B-LOC I-LOC O",
    "B-LOC O B-ORG I-ORG O B-PER O",
    "B-ORG I-ORG O O B-PER O O",
]


@pytest.fixture
def odd():
    return Corpus.from_sentences([text.split() for text in ODD], [tags.split() for tags in TRUTH])


@pytest.fixture
def files(tagger, odd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tagger.save("ner.model")
    rows = ["".join(f"{w} {t}\n" for w, t in zip(s.tokens, s.tags, strict=True)) for s in odd]
    (tmp_path / "odd.conll").write_text("\n".join(rows))
    (tmp_path / "pool.txt").write_text("\n".join([KNOWN, *ODD, ODD[0]]) + "\n")
    return tmp_path


@pytest.fixture(scope="module")
def parts():
    """A tagger with plain labels, to which "run" is as often a noun as a verb."""
    sentences = [["dogs", "run"], ["dogs", "run"], ["cats", "sleep"]] * 30
    tags = [["NOUN", "VERB"], ["NOUN", "NOUN"], ["NOUN", "VERB"]] * 30
    config = {
        "task": "tagging",
        "features": {"words": {"use": "indicators"}},
        "auction": {"locked": ["words"]},
    }
    return Tagger(config).fit(sentences, tags)


def test_each_labels_scores_are_scikit_learns(tagger, odd):
    called = set(Corpus.from_sentences(list(odd), tagger.predict(odd)).spans())
    spans, scores = sorted(called | set(odd.spans())), tagger.evaluate(odd)
    sides = [[s.label if s in side else "" for s in spans] for side in (odd.spans(), called)]
    due = precision_recall_fscore_support(*sides, labels=["LOC", "ORG", "PER"], zero_division=0)
    np.testing.assert_allclose(scores.labels, np.transpose(due))
    assert 0 < scores["macro_f1"] == pytest.approx(due[2].mean()) and scores["f1"] < 1
    assert scores["recall[PER]"] == due[1][2] and "f1[PER]" not in scores.overall


def test_mistakes_have_their_kind_and_context():
    corpus = Corpus.from_sentences([list("abcd"), list("efghij")])
    gold = [Span(0, 1, "X"), Span(2, 3, "X"), Span(4, 5, "X"), Span(5, 8, "Y")]
    found = [Span(0, 1, "X"), Span(3, 4, "Y"), Span(4, 5, "Y"), Span(5, 6, "Y"), Span(7, 9, "X")]
    listed = mistakes(corpus, gold, dict.fromkeys(found, 0.5), {gold[0]})
    assert list(zip(*map(listed.get, ("sentence", "kind", "context")), strict=True)) == [
        (1, "missed", "a b [[c]] d"),
        (1, "spurious", "a b c [[d]]"),
        (2, "wrong type", "[[e]] f g h i j"),
        (2, "wrong edge", "e [[f g h]] i j"),
        (2, "wrong edge", "e [[f g h i]] j"),
    ]
    assert (listed["gold"][-1], listed["predicted"][-1]) == ("f g h", "h i")


def test_evaluate_prints_labels_and_writes_errors(auction, files, tagger, odd):
    status, out, _ = auction("evaluate", "ner.model", "odd.conll", "--errors", "errors.csv")
    assert status == 0 and "macro_f1" in out and out.splitlines()[-1].split()[::4] == ["PER", "4"]
    rows = list(csv.DictReader((files / "errors.csv").read_text().splitlines()))
    assert [row["context"] for row in rows] == tagger.evaluate(odd).errors["context"].tolist() != []
    assert json.loads(auction("evaluate", "ner.model", "odd.conll", "--json")[1]) == pytest.approx(
        tagger.evaluate(odd)
    )
    for kept in ("ner.model", "odd.conll"):
        assert auction("evaluate", "ner.model", "odd.conll", "--errors", kept)[0] == 1


def test_marginals_sum_to_one_and_bound_an_entitys_probability(tagger):
    (chances,) = tagger.predict_marginals([ODD[1].split()])
    assert set(chances[0]) == {"O"} | {f"{p}-{k}" for p in "BI" for k in ("LOC", "ORG", "PER")}
    assert [sum(row.values()) for row in chances] == pytest.approx([1] * 7)
    for entity in tagger.entities(ODD[1]):
        first = chances[ODD[1][: entity.start].count(" ")]
        assert 0 < entity.probability <= first[f"B-{entity.label}"] + 1e-6


def test_a_threshold_and_abstention_need_no_refit(tagger, odd, auction, files):
    text = " ".join([KNOWN, *ODD])
    found = tagger.entities(text)
    cut = float(np.median([entity.probability for entity in found])) - 1e-5
    sure = [entity for entity in found if entity.probability >= cut]
    assert tagger.with_decoding(threshold=cut).entities(text) == sure != found
    careful = tagger.with_decoding(abstain=cut)
    marked = careful.entities(text)
    assert [entity for entity in marked if entity.label != "?"] == sure
    assert {e.start for e in found} <= {e.start for e in marked}
    assert all(a.end <= b.start for a, b in pairwise(marked))
    assert careful.evaluate(odd)["coverage"] < 1 and "?" not in careful.evaluate(odd).labels.index
    assert tagger.entities(text) == found
    careful.save("careful.model")
    assert Tagger.load("careful.model").entities(text) == marked
    out = auction("predict", "ner.model", "odd.conll", "--set", "model.recall_bias=-99")[1]
    assert {line.split()[-1] for line in out.splitlines() if line} == {"O"}
    for setting, cause in ("model.threshold=2", "model.threshold"), ("model.ridge=1", "ridge"):
        status, _, err = auction("evaluate", "ner.model", "odd.conll", "--set", setting)
        assert status == 1 and cause in err


def test_plain_labels_abstain_where_they_are_unsure(parts):
    sentences, careful = [["dogs", "run"], ["cats", "sleep"]], parts.with_decoding(abstain=0.75)
    assert careful.predict(sentences) == [["NOUN", "?"], ["NOUN", "VERB"]]
    scores = careful.evaluate(sentences, [["NOUN", "VERB"], ["VERB", "VERB"]])
    assert (scores["coverage"], scores["accuracy"]) == pytest.approx((3 / 4, 2 / 3))
    assert scores.errors["context"].tolist() == ["[[cats]] sleep"]
    with pytest.raises(ConfigError, match="use abstain"):
        parts.with_decoding(threshold=0.5)


def test_pipe_streams_what_entities_gives(tagger, monkeypatch):
    monkeypatch.setattr("auction_core._tasks.tagging.raw._BATCH_TOKENS", 20)
    texts = ["", KNOWN, " ", *ODD, "Cafe\u0301 Corp rose. " + KNOWN, ""]
    for piped, text in zip(tagger.pipe(iter(texts)), texts, strict=True):
        for ours, alone in zip(piped, tagger.entities(text), strict=True):
            assert vars(ours) == pytest.approx(vars(alone), abs=1e-5)
    assert next(tagger.pipe(iter(lambda: KNOWN, None)))[0].text == "Maria Novak"
    assert list(tagger.pipe([])) == [] and list(tagger.pipe([""])) == [[]]
    with pytest.raises(DataError, match="not one str"):
        tagger.pipe(KNOWN)


def test_select_picks_doubtful_distinct_texts_that_fit_can_read(auction, files, tagger):
    assert auction("select", "ner.model", "pool.txt", "-n", 3, "-o", "next.jsonl")[0] == 0
    picked = [json.loads(line) for line in (files / "next.jsonl").read_text().splitlines()]
    assert picked == tagger.select([KNOWN, *ODD, ODD[0]], 3)
    assert sorted((record["index"], record["text"]) for record in picked) == [*enumerate(ODD, 1)]
    guesses = [[[e.start, e.end, e.label] for e in tagger.entities(r["text"])] for r in picked]
    assert [record["label"] for record in picked] == guesses
    assert len(read_conll("next.jsonl").spans()) == sum(map(len, guesses))
    assert len(tagger.select([KNOWN, *ODD, ODD[0], ""], 99)) == 4
    assert auction("select", "ner.model", "odd.conll", "-n", 1, "-o", "next.json")[0] == 0
    (task,) = json.loads((files / "next.json").read_text())
    values = [region["value"] for region in task["predictions"][0]["result"]]
    assert task["data"]["text"] == picked[0]["text"]
    assert [[v["start"], v["end"], *v["labels"]] for v in values] == guesses[0]


def test_one_pick_lessens_the_worth_of_its_like():
    doubts = {"a": {"x": 1.0}, "b": {"x": 0.9}, "c": {"y": 0.5}, "d": {}}
    pool = [Prospect(text=k, label=[], doubts=d, cost=1, record={}) for k, d in doubts.items()]
    assert [record["text"] for record in pick(pool, 4)] == ["a", "c", "b", "d"]


def test_the_effects_on_a_token_sum_to_its_log_odds(tagger, auction, files):
    tokens = KNOWN.split()
    found = tagger.explain(tokens, 4, count=None)
    assert found == tagger.explain(KNOWN, KNOWN.index("aris"), count=None)
    assert found.prediction == "B-LOC" and dict(found.words)["Paris"] > abs(
        dict(found.words).get(".", 0)
    )
    assert found.probability == pytest.approx(tagger.predict_marginals([tokens])[0][4]["B-LOC"])
    status, out, _ = auction("explain", "ner.model", "pool.txt")
    row = list(csv.DictReader(out.splitlines()))[4]
    assert (status, row["word"], row["rival"]) == (0, "Paris", found.rival)
    for rank, (_, effect) in enumerate(found.terms[:3], 1):  # Two terms may tie.
        assert dict(found.terms)[row[f"term_{rank}"]] == pytest.approx(effect, abs=1e-3)
    assert float(row["log_odds"]) == pytest.approx(sum(e for _, e in found.terms), abs=0.01)
    with pytest.raises(DataError, match="no token at index 5"):
        tagger.explain(KNOWN, 5)


def test_calibration_undoes_an_overconfident_fit():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3000, 3)).astype(np.float32)
    states = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1).astype(np.int32)
    trial = HeldOutScores(states, np.arange(0, 3001, 10), 2 * scores, np.zeros((4, 4)), states < 0)
    weights, _ = calibrated(Weights(*[np.ones(3)] * 3), trial)
    assert [*weights.columns, *weights.transitions] == pytest.approx([0.5] * 6, abs=0.04)

"""Taggers whose text lies in stretches: on disk, and on real workers."""

import os
import weakref
from dataclasses import replace

import numpy as np
import pytest

from auction_core import Auction, AuctionWarning, ConfigError, DataError
from auction_core._distributed import context, store
from auction_core._distributed.connection import connect
from auction_core._distributed.pool import Pool
from auction_core._fitting.drawn import DrawnFit
from auction_core._recipes.evaluator import Evaluator
from auction_core._runtime import threads
from auction_core._tasks.tagging import coverage, sources, stretches
from auction_core._tasks.tagging.generated import generated_corpus
from auction_core._tasks.tagging.text import Text
from auction_core.text import Corpus

TRAIN, TEST = generated_corpus(150, seed=1), generated_corpus(40, seed=2)
CONFIG = {
    "task": "tagging",
    "auction": {"passes": [0.05, 0.05], "ridge": 1, "sample": 2000},
    "features": {
        "word": {"use": "indicators", "options": {"forms": ["lower", "shape"]}},
        "near": {"use": "window", "options": {"group": "word", "offsets": [-1, 1]}},
        "shape": {"use": "indicators", "options": {"forms": ["shape"]}},
        "again": {"use": "mentions", "options": {"group": "shape"}},
    },
    "experts": {
        "shape": {"use": "raw", "options": {"group": "shape"}},
        "words": {"use": "learned", "options": {"group": ["word", "near", "again"]}},
        "context": {"use": "context", "from_pass": 2},
    },
    "model": {"uncased": 0.1, "epochs": 1},
}


def columns_of(corpus):
    return "".join(
        "-DOCSTART- O\n\n"
        + "".join("".join(map("{} {}\n".format, s.tokens, s.tags)) + "\n" for s in document)
        for document in corpus.documents()
    )


def fit(data, settings=None, **options):
    return Auction(CONFIG, settings=settings).fit(data, **options)


def chances(model):
    return [list(token.values()) for tokens in model.predict_marginals(TEST) for token in tokens]


@pytest.fixture(scope="module", autouse=True)
def small_pieces():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stretches, "STRETCH_TOKENS", 2000)
        patch.setattr(sources, "CHUNK_TOKENS", 500)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    found, texts = tmp_path_factory.mktemp("text"), list(map(columns_of, TRAIN.documents()))
    (found / "a.conll").write_text("".join(texts[:100]))
    (found / "b.conll").write_text("".join(texts[100:]))
    return found


@pytest.fixture(scope="module")
def local(small_pieces):
    return fit(TRAIN)


@pytest.fixture(scope="module")
def client():
    with connect("local:2") as found:
        yield found


def test_a_pattern_of_files_on_disk_gives_the_local_model(folder, local):
    found = fit(folder / "*.conll", memory="4GB")
    assert found.ledger.equals(local.ledger)
    assert {"shape", "words"} <= {term.expert for term in found._record.terms}
    assert chances(found) == chances(local)
    assert found.evaluate(TEST)["f1"] > 0.85


def test_workers_give_the_local_model_though_one_is_killed_in_the_chain(
    folder, local, client, monkeypatch
):
    answer, calls = Pool.answer, []

    def with_a_loss(pool, node, number):
        calls.append(number)
        if len(calls) == 5:
            (holder,) = client.who_has([part := pool.part.held.futures[number]])[part.key]
            os.kill(client.run(os.getpid)[holder], 9)
        return answer(pool, node, number)

    monkeypatch.setattr(Pool, "answer", with_a_loss)
    found = fit(folder, scheduler=client)
    assert len(calls) > 5
    assert found.terms == local.terms
    assert chances(found) == chances(local)


def test_workers_predict_and_score_as_one_process_does(folder, local, client, tmp_path):
    (whole := tmp_path / "whole.conll").write_text(columns_of(TRAIN))
    local.predict_file(whole, tmp_path / "here")
    local.predict_file(folder, tmp_path / "there", scheduler=client)
    assert (tmp_path / "there").read_text() == (tmp_path / "here").read_text()
    settings = {"model.abstain": 0.97}
    expected = local.evaluate(whole, settings=settings)
    assert local.evaluate(folder, settings=settings, scheduler=client) == expected
    assert 0 < expected["coverage"] < 1


def test_stretches_give_the_rows_and_the_losses_of_the_whole_text(monkeypatch):
    losses, checked = DrawnFit._losses, []

    def checking(fit):
        whole = Evaluator(fit.evaluator.table)
        for feature in fit.everywhere.held_out:
            whole.table.held_out[feature] = fit.everywhere.rows(feature)
        for feature in fit.accepted:
            own, expected = (each.rows(feature, fit.rows) for each in (fit.everywhere, whole))
            assert abs(own - expected).max() < 1e-5
        y = fit.family.encode(fit._response, np.float32)
        expected = fit.family.evaluate(whole.rows(fit.scores()), y)[0]
        np.testing.assert_allclose(found := losses(fit), expected, atol=1e-4)
        checked.append(len(fit.everywhere.held_out))
        whole.table.held_out.clear()
        return found

    monkeypatch.setattr(DrawnFit, "_losses", checking)
    fit(TRAIN)
    assert max(checked) > 0


def test_experts_see_a_sample_of_a_long_text_and_a_checkpoint_knows_the_rest(monkeypatch, tmp_path):
    monkeypatch.setattr(stretches, "SAMPLE_TOKENS", 1)
    learner = {"use": "sklearn", "options": {"estimator": "sklearn.linear_model.Ridge", "folds": 3}}
    other = {"use": "learned", "share": 9, "options": {"group": "near", "learner": learner}}
    options = {"memory": 4, "checkpoint": tmp_path / "run"}
    settings = {"experts.other": other, "auction.sample": 1500}
    model = fit(TRAIN, settings, **options)
    assert "other" in {term.expert for term in model._record.terms}
    assert model.evaluate(TEST)["f1"] > 0.8
    for at in (0, -1):
        tokens = list(TRAIN.tokens)
        tokens[at] = "changed"
        with pytest.raises(DataError, match="other data"):
            fit(replace(TRAIN, tokens=tokens), settings, **options)


def test_the_number_of_threads_changes_no_bit(monkeypatch):
    monkeypatch.setattr(threads, "_RUN", 500)
    one, three = (fit(TRAIN, {"auction.threads": count}) for count in (1, 3))
    assert one.ledger.equals(three.ledger)
    assert chances(one) == chances(three)


def test_a_stretch_on_disk_is_let_go_once_the_next_task_has_begun(folder, monkeypatch):
    mapped, maps, held = store._mapped, [], []

    def noting(file):
        if file.nbytes > 50_000:  # The chain's columns, and not a term's held-out scores.
            held.append(sum(each() is not None for each in maps))
            maps.append(weakref.ref(file.obj))
        return mapped(file)

    monkeypatch.setattr(store, "_mapped", noting)
    monkeypatch.setattr(context, "_LEAST_HELD_BYTES", 0)
    fit(folder, memory="2GB")
    assert len(held) > 100 and max(held) < 6  # A task has up to three such inputs.


def test_chunks_need_not_have_every_label():
    tags = [["O", "O"], ["B-Z", "O"], ["I-A", "I-A"]]
    text = Text.of(Corpus.from_sentences([["a", "b"]], [own]) for own in tags)
    assert [text.tagset.names[at] for at in text.states] == ["O", "O", "S-Z", "O", "B-A", "E-A"]
    plain = [Corpus.from_sentences([["a", "b"]], [own]) for own in (["NN", "VB"], *tags[:2])]
    assert Text.of(plain[:2]).tagset.labels == ("NN", "O", "VB")
    with pytest.raises(DataError, match="some has plain labels, such as NN"):
        Text.of(plain)


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"auction.sample": None}, "without auction.sample"),
        ({"features.frozen": {"use": "encoder"}}, "features.frozen"),
    ],
)
def test_a_config_that_is_not_covered_is_refused_before_reading(settings, name):
    with pytest.raises(ConfigError, match=f"--memory does not cover .*{name}"):
        fit("missing.conll", settings, memory="4GB")


def test_data_that_is_not_covered_is_refused(local, folder, tmp_path, monkeypatch):
    (records := tmp_path / "a.jsonl").write_text('{"tokens": ["a"], "tags": ["B-A"]}\n')
    with pytest.raises(ConfigError, match=r"does not cover the format jsonl of \S*a.jsonl"):
        fit(records, memory="4GB")
    with pytest.raises(ConfigError, match=r"tokens needs --memory [\d.]+GB or more"):
        fit(TRAIN, memory="1GB")
    with pytest.raises(ConfigError, match="conlleval"):
        local.predict_file(folder, tmp_path / "o", settings={"data.output": "conlleval"}, memory=4)
    with pytest.raises(DataError, match="one of the inputs"):
        local.predict_file(folder, folder / "a.conll", memory=4)
    monkeypatch.setattr(coverage, "_LONGEST_DOCUMENT", 20)
    with pytest.raises(ConfigError, match=r"a document of \d+ tokens"):
        fit(TRAIN, memory="4GB")


def test_a_fit_that_may_not_fit_in_memory_names_the_option(monkeypatch):
    monkeypatch.setattr(coverage, "_BYTES_IN_MEMORY", 1e12)
    with pytest.warns(AuctionWarning, match="--memory keeps the text on disk"):
        coverage.check_size(Text.of([TRAIN]), None)

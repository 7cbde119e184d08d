"""The encoder's featurizers, against transformers itself, on a tiny random model."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from encoder.tiny import save_tiny_encoder
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from auction_core import AuctionWarning, ConfigError, DataError
from auction_core._formats.tables.grid import object_array
from auction_core._recipes.evaluator import Evaluator, view_of
from auction_core._recipes.table import Table
from auction_core._tasks.tagging.generated import generated_corpus
from auction_core._tasks.tagging.inputs import as_table
from auction_core.text import Corpus
from featurizers.encoder import _checkpoint
from featurizers.encoder._cache import caches
from featurizers.encoder.texts import TextEncoder
from featurizers.encoder.words import Encoder, even_cuts

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
Network = pytest.importorskip("featurizers.encoder._network").Network
SENTENCES = [["Maria", "Zyx", "flew", "."], ["Nobody", "at", "Apex", "qq", "said", "."]]


@pytest.fixture(autouse=True)
def own_cache(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("AUCTION_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def passes(monkeypatch):
    """The layer of each call to a block of the encoder."""
    calls, block = [], transformers.models.bert.modeling_bert.BertLayer
    forward = block.forward

    def counted(self, *args, **named):
        calls.append(self.attention.self.layer_idx + 1)
        return forward(self, *args, **named)

    monkeypatch.setattr(block, "forward", counted)
    return calls


def table_of(corpus):
    return as_table(corpus, lowercase=False)


def blocks_of(corpus, model, **options):
    return Encoder(model=str(model), **{"layers": [2], **options}).features(
        view_of(table_of(corpus))
    )


def values(feature, corpus):
    return Evaluator(table_of(corpus)).rows(feature)


def reference(folder, text, **options):
    encoded = transformers.AutoTokenizer.from_pretrained(folder)(
        text, return_tensors="pt", **options
    )
    with torch.no_grad():
        output = transformers.AutoModel.from_pretrained(folder)(
            **encoded, output_hidden_states=True
        )
    return encoded, [layer[0].numpy() for layer in output.hidden_states]


@pytest.mark.parametrize(("exact", "tolerance"), [(True, 0.005), (False, 0.1)])
def test_a_word_is_the_mean_of_its_subwords_in_its_document(tiny_encoder, exact, tolerance):
    corpus = Corpus.from_sentences(SENTENCES, documents=[0, 0])
    encoded, layers = reference(tiny_encoder, corpus.tokens, is_split_into_words=True)
    owners = np.array(encoded.word_ids())
    blocks = blocks_of(corpus, tiny_encoder, layers=[0, 0.5, -1], exact=exact)
    assert [block.name for block in blocks] == [f"tiny[{n}](word)" for n in (0, 2, 3)]
    for block, layer in zip(blocks, (0, 2, 3), strict=True):
        means = np.array([layers[layer][owners == word].mean(axis=0) for word in range(10)])
        expected = (means - means.mean(axis=0)) / means.std(axis=0)
        np.testing.assert_allclose(values(block, corpus), expected, atol=tolerance)


def test_a_text_is_the_mean_of_its_subwords_whether_a_string_or_tokens(tiny_encoder):
    text = "Maria Zyx flew."
    table = Table({"text": object_array([text, SENTENCES[0], None, [], "Maria " * 500])})
    (block,) = TextEncoder(model=tiny_encoder, columns="text", exact=True).features(view_of(table))
    found, mean = Evaluator(table).rows(block), reference(tiny_encoder, text)[1][-1].mean(axis=0)
    np.testing.assert_allclose(found[:2], [mean / np.linalg.norm(mean)] * 2, atol=1e-3)
    np.testing.assert_allclose(np.linalg.norm(found[2:], axis=1), [0, 0, 1], atol=1e-3)


@pytest.mark.parametrize(("flag", "row"), [("cls_token", 0), ("lasttoken", -1)])
def test_a_sentence_model_is_read_as_it_was_trained(tiny_encoder, tmp_path, flag, row):
    (folder := shutil.copytree(tiny_encoder, tmp_path / "own")).joinpath("1_Pooling").mkdir()
    own = {
        "1_Pooling/config.json": {f"pooling_mode_{flag}": True, "pooling_mode_mean_tokens": False},
        "sentence_bert_config.json": {"max_seq_length": 9},
        "config_sentence_transformers.json": {"prompts": {"q": "q: "}, "default_prompt_name": "q"},
    }
    for name, content in own.items():
        (folder / name).write_text(json.dumps(content))
    table = Table({"text": object_array([text := "Maria Zyx flew to Oslo and then to Lisbon."])})
    (block,) = TextEncoder(model=str(folder), columns="text", exact=True).features(view_of(table))
    state = reference(folder, f"q: {text}", truncation=True, max_length=9)[1][-1][row]
    expected = state / np.linalg.norm(state)
    np.testing.assert_allclose(Evaluator(table).rows(block)[0], expected, atol=1e-3)


def test_a_special_token_in_the_text_is_text_to_a_unigram_tokenizer(tiny_encoder, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "own", ignore=shutil.ignore_patterns("tok*"))
    pieces = [(piece, 0.0) for piece in ("<s>", "<pad>", "</s>", "<unk>", "<mask>")]
    pieces += [(piece, -5.0) for piece in "▁<>s/a"]
    transformers.XLMRobertaTokenizer(vocab=pieces).save_pretrained(folder)
    assert Network("own", folder, exact=True).subwords(["a<s>"]) == [[5, 10, 6, 8, 7]]


def test_longformer_is_read_and_xlnet_is_refused(tiny_encoder, tmp_path):
    corpus, size = Corpus.from_sentences(SENTENCES[:1]), {"vocab_size": 1000}
    shared = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, **size}
    configs = {
        "long": transformers.LongformerConfig(**shared, attention_window=16, intermediate_size=8),
        "xl": transformers.XLNetConfig(d_model=8, n_layer=2, n_head=2, d_inner=8, **size),
    }
    for name, config in configs.items():
        shutil.copytree(tiny_encoder, tmp_path / name)
        transformers.AutoModel.from_config(config).save_pretrained(tmp_path / name)
    encoded, layers = reference(tmp_path / "long", corpus.tokens, is_split_into_words=True)
    means = np.array([layers[1][np.equal(encoded.word_ids(), at)].mean(axis=0) for at in range(4)])
    block, _ = blocks_of(corpus, tmp_path / "long", layers=[1, 2], exact=True)
    expected = (means - means.mean(axis=0)) / means.std(axis=0)
    np.testing.assert_allclose(values(block, corpus), expected, atol=0.02)
    with pytest.raises(ConfigError, match="not a plain stack"):
        blocks_of(corpus, tmp_path / "xl")


def test_long_and_odd_text_keeps_a_state_for_each_word_in_order(tiny_encoder):
    odd = ["[SEP]", "\u200b", "x" * 90, "\ud800", "語"]
    corpus = Corpus.from_sentences([["Maria", "Zyx"] * 200 + odd, ["Apex"]], documents=[0, 0])
    found = values(blocks_of(corpus, tiny_encoder, layers=[0])[0], corpus)
    assert found.shape == (406, 32) and np.isfinite(found).all()
    side = found[:400] @ (found[:400:2].mean(axis=0) - found[1:400:2].mean(axis=0))
    assert side[::2].min() > side[1::2].max()


def test_one_pass_serves_all_layers_and_subsets_and_stops_early(tiny_encoder, passes):
    corpus = generated_corpus(6, seed=1)
    blocks = blocks_of(corpus, tiny_encoder, layers=[1, 2])
    assert set(passes) == {1, 2} and passes.count(1) == passes.count(2) <= 12
    passes.clear()
    last = corpus[int(np.searchsorted(corpus.sentence_starts, corpus.document_starts[-2])) :]
    for block in (*blocks, *blocks_of(last, tiny_encoder, layers=[1])):
        np.testing.assert_array_equal(
            values(block, last), values(block, corpus)[-len(last.tokens) :]
        )
    assert passes == []


def test_a_small_cache_stays_small_and_changes_no_value(tiny_encoder, tmp_path, monkeypatch):
    corpus = generated_corpus(150, seed=2)
    (block,) = blocks_of(corpus, tiny_encoder, exact=True)
    whole = values(block, corpus)
    assert caches()[-1]._used() > 300_000
    monkeypatch.setenv("AUCTION_CACHE", str(tmp_path / "small"))
    monkeypatch.setenv("AUCTION_CACHE_GB", "0.00015")
    (block,) = blocks_of(corpus, tiny_encoder, exact=True)
    np.testing.assert_allclose(values(block, corpus), whole, atol=0.01)
    assert 50_000 < caches()[-1]._used() <= 150_000
    monkeypatch.setenv("AUCTION_CACHE", str(tmp_path / "none"))
    monkeypatch.setenv("AUCTION_CACHE_GB", "0")
    np.testing.assert_allclose(values(block, corpus), whole, atol=0.01)
    assert not (tmp_path / "none").exists()


def test_a_prediction_writes_nothing_unless_asked(tiny_encoder, tmp_path, monkeypatch):
    def files():
        return {path.name: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    (block,) = blocks_of(generated_corpus(3, seed=1), tiny_encoder)
    after_training = files()
    values(block, generated_corpus(3, seed=5))
    assert list(after_training) == ["encoded.sqlite"] and files() == after_training
    monkeypatch.setenv("AUCTION_CACHE", str(tmp_path / "server"))
    values(block, generated_corpus(3, seed=6))
    assert not (tmp_path / "server").exists()
    monkeypatch.setenv("AUCTION_CACHE_PREDICTIONS", "1")
    values(block, generated_corpus(3, seed=7))
    assert (tmp_path / "server" / "encoded.sqlite").exists()


def test_a_damaged_cache_only_warns(tiny_encoder, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "encoded.sqlite").write_bytes(b"not a database" * 100)
    with pytest.warns(AuctionWarning, match="cannot use the encoders' cache"):
        assert blocks_of(Corpus.from_sentences(SENTENCES), tiny_encoder)


def test_other_weights_are_refused_and_moved_ones_found(tiny_encoder, tmp_path, monkeypatch):
    corpus, folder = Corpus.from_sentences(SENTENCES), tmp_path / "mine"
    (block,) = blocks_of(corpus, shutil.copytree(tiny_encoder, folder))
    before = values(block, corpus)
    save_tiny_encoder(folder, seed=1)
    with pytest.raises(DataError, match="has other weights now"):
        values(block, corpus)
    shutil.rmtree(folder)
    with pytest.raises(DataError, match="is not there; set AUCTION_ENCODERS"):
        values(block, corpus)
    monkeypatch.setenv("AUCTION_ENCODERS", tiny_encoder)
    np.testing.assert_array_equal(values(block, corpus), before)


def test_a_hub_model_is_pinned_to_its_commit(tiny_encoder, tmp_path, monkeypatch):
    asked, snapshot = [], shutil.copytree(tiny_encoder, tmp_path / ("c" * 40))

    def download(name, *, revision, allow_patterns):
        asked.append((name, revision))
        return str(snapshot)

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    (block,) = blocks_of(Corpus.from_sentences(SENTENCES), "acme/tiny")
    assert block.transform.encoder.revision == "c" * 40
    assert asked[0] == ("acme/tiny", None) and set(asked[1:]) == {("acme/tiny", "c" * 40)}


def test_unusable_encoders_are_refused_by_cause(tiny_encoder, tmp_path):
    corpus, folder = Corpus.from_sentences(SENTENCES), tmp_path / "mine"
    with pytest.raises(ConfigError, match="is not a folder"):
        blocks_of(corpus, folder)
    shutil.copytree(tiny_encoder, folder)
    with pytest.raises(ConfigError, match="layers 0 to 3, and so no layer 4"):
        blocks_of(corpus, folder, layers=[4])
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (folder / "config.json").write_text(
        '{"model_type": "own", "auto_map": {"AutoConfig": "own.C"}}'
    )
    with pytest.raises(ConfigError, match="custom code"):
        blocks_of(corpus, folder)
    assert not (tmp_path / "ran").exists()
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(ConfigError, match=r"has no model\.safetensors"):
        blocks_of(corpus, folder)


def test_without_the_extra_the_message_names_it(monkeypatch):
    monkeypatch.setattr(_checkpoint, "find_spec", lambda name: None)
    _checkpoint._require_extra.cache_clear()
    with pytest.raises(ConfigError, match=r'pip install (-e )?".+\[encoder\]'):
        blocks_of(Corpus.from_sentences(SENTENCES), "acme/tiny")


def test_a_quota_bounds_the_threads_of_a_pass(tiny_encoder, monkeypatch):
    network, seen = Network("tiny", tiny_encoder, exact=True), []
    network._blocks[0].register_forward_hook(lambda *_: seen.append(torch.get_num_threads()))
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib reads it as it does a quota.
    with threadpool_limits(3, "openmp"):
        list(network.read([[7, 8]], [2]))
        assert (seen, torch.get_num_threads()) == ([1], 3)


def test_registering_the_featurizers_imports_no_torch():
    code = (
        "import sys, featurizers._hooks as hooks; hooks.auction_components(None, None);"
        "sys.exit(bool({'torch', 'transformers', 'huggingface_hub'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(1, 10), min_size=1, max_size=40), st.integers(10, 40))
def test_cuts_cover_everything_within_the_limit(sizes, most):
    edges = even_cuts(np.array(sizes), most)
    assert edges[0] == 0 and edges[-1] == len(sizes) and (np.diff(edges) > 0).all()
    assert np.add.reduceat(sizes, edges[:-1]).max() <= most

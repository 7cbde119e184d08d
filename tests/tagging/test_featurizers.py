"""The text featurizers, on cases that can be worked out on paper."""

import numpy as np
import pytest

from auction_core import View
from auction_core._arrays import as_block, dense
from auction_core._recipes.evaluator import Evaluator
from auction_core._tasks.tagging.inputs import as_table
from auction_core.text import Corpus, Tagger, read_conll
from auction_core.transforms import Form
from featurizers.tokens.clusters import Classes
from featurizers.tokens.indicators import Indicators
from featurizers.tokens.mentions import Mentions
from featurizers.tokens.ngrams import Ngrams
from featurizers.tokens.smooth import TokenSmooths
from featurizers.tokens.word_list import WordLists


def table_of(*documents):
    sentences = [sentence.split() for document in documents for sentence in document.split("/")]
    ids = [number for number, document in enumerate(documents) for _ in document.split("/")]
    return as_table(Corpus.from_sentences(sentences, documents=ids), lowercase=False)


def features_of(featurizer, table, **groups):
    return featurizer.features(View(Evaluator(table), groups, None, np.random.default_rng(0)))


def values(feature, table):
    return as_block(dense(Evaluator(table).rows(feature)))


def is_a(table):
    return (features_of(Indicators(), table_of("a a b"))[0][0],)


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("shape", ["XxXxx'x", "00,00.0", "Xxx", "X"]),
        ("lower", ["mcdonald's", "12,345.6", "émile", "i"]),
        ("prefix2", ["Mc", "12", "Ém", "I"]),
        ("suffix3", ["d's", "5.6", "ile", "I"]),
    ],
)
def test_forms(form, expected):
    words = np.array(["McDonald's", "12,345.6", "Émile", "I"], object)
    assert Form(form=form).apply(words).tolist() == expected


def test_indicators_put_the_commonest_first_and_give_unseen_words_nothing():
    (block,) = features_of(Indicators(forms=["lower"], min_count=2), table_of("b A a c b a"))
    assert [column.name for column in block] == ["[lower(word) = a]", "[lower(word) = b]"]
    assert values(block, table_of("B z a")).tolist() == [[0, 1], [0, 0], [1, 0]]


@pytest.mark.parametrize(
    ("within", "left", "right"),
    [
        ("sequence", [0, 0.5, 0.25, 0, 0.5, 0], [0, 0, 0, 0, 0, 0]),
        ("document", [0, 0.5, 0.25, 0.125, 0.5625, 0], [0.125, 0.25, 0.5, 0, 0, 0]),
    ],
)
def test_smooths_leave_the_row_out_and_stop_at_an_edge(within, left, right):
    table = table_of("a b b / a b", "a")
    smooths = features_of(TokenSmooths(group="g", lengths=[2], within=within), table, g=is_a(table))
    assert [values(smooth, table)[:, 0].tolist() for smooth in smooths] == [left, right]


def test_mentions_average_the_other_mentions_in_the_same_document():
    table = table_of("a X / b x / a x", "b x")
    before = is_a(table)[0].shift(-1, within=table.feature("<sequence>"))
    (elsewhere,) = features_of(Mentions(group="g"), table, g=(before,))
    assert values(elsewhere, table)[1::2, 0].tolist() == [0.5, 1, 0.5, 0]


def test_ngrams_mark_the_combinations_that_training_repeated():
    table = table_of("a b / a b / b a")
    words = features_of(Indicators(), table)
    (block,) = features_of(Ngrams(group="g", offsets=[[-1, 0]]), table, g=words)
    assert [c.name for c in block] == ["no [word]@-1 & [word = a]", "[word = a]@-1 & [word = b]"]
    assert values(block, table_of("a b a b b")).tolist() == [[1, 0], [0, 1], [0, 0], [0, 1], [0, 0]]


def test_classes_follow_the_clumps_in_the_data():
    from auction_core._recipes.table import Table

    rng = np.random.default_rng(0)
    clump = np.arange(60) < 40
    table = Table({"x": rng.normal(size=(60, 3)) + 20 * clump[:, None]})
    (block,) = features_of(Classes(group="g", sizes=[2]), table, g=(table.feature("x"),))
    np.testing.assert_array_equal(values(block, table), np.column_stack([clump, ~clump]))


def test_a_word_list_takes_the_longest_match_within_a_sentence(tmp_path):
    (tmp_path / "cities.txt").write_text("New York\nnew york city\n\nYork\n", "utf-8")
    table = table_of("in NEW York City / New / York")
    (block,) = features_of(WordLists(files=[tmp_path / "cities.txt"]), table)
    assert block[1].name == "[word begins cities]"
    expected = [[0, 1, 1, 1, 0, 1], [0, 1, 0, 0, 0, 1], [0, 0, 0, 1, 0, 1]]
    assert values(block, table).T.tolist() == expected


def test_an_extra_column_of_the_file_can_win_a_round(tmp_path):
    rng = np.random.default_rng(0)
    rows = [rng.choice(["w NNP B-X\n", "w DT O\n"], 5) for _ in range(200)]
    (path := tmp_path / "train.conll").write_text("\n".join(map("".join, rows)))
    config = {
        "task": "tagging",
        "features": {"pos": {"use": "indicators", "options": {"column": "2"}}},
        "experts": {"pos": {"use": "raw", "options": {"group": "pos"}}},
        "model": {"epochs": 2},
    }
    tagger = Tagger(config).fit(path)
    assert len(tagger.model.terms) == 1
    assert tagger.evaluate(read_conll(path))["f1"] == 1

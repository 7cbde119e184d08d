from dataclasses import replace

import numpy as np
import pytest

from auction_core import Auction, AuctionWarning, ConfigError
from auction_core._recipes.evaluator import view_of
from auction_core._recipes.table import Table
from auction_core._tasks.tagging.generated import generated_corpus
from auction_core._tasks.tagging.text import Text
from auction_core._tasks.tagging.uncased import with_uncased_copies
from auction_core.text import Corpus, Tagger
from featurizers import AttributeDictionary
from featurizers.tokens.indicators import Indicators
from featurizers.tokens.letter_case import ByCase
from featurizers.tokens.states import MoreStates

TEST = generated_corpus(40, seed=1)
QUICK = {"model.epochs": 3}


def test_all_but_the_remainder_won_a_round_and_every_expert_was_heard(tagger):
    shown = tagger.model.describe()
    assert all(term["expert"] or term["name"] == "remainder" for term in shown["terms"])
    assert not shown["background_columns"]
    assert {"pca", "kernel", "interactions", "calibration"} <= set(tagger.model.ledger.expert)


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_one_model_copes_with_text_in_one_case(tagger, case):
    assert tagger.evaluate(replace(TEST, tokens=list(map(case, TEST.tokens))))["f1"] > 0.8


def test_a_copy_is_a_whole_document_in_one_case():
    words, tags = [["Ab", "c"], ["De"], ["Fg"]], [["x", "y"], ["x"], ["y"]]
    text = Text.of([Corpus.from_sentences(words, tags, documents=[0, 0, 1])])
    longer, copied = with_uncased_copies(text, 1, np.random.default_rng(0))
    assert longer.states.tolist() == [0, 1, 0, 1] * 2
    assert [[s.tokens for s in d] for d in longer.corpus(np.arange(6)).documents()][2:] == [
        [["ab", "c"], ["de"]],
        [["FG"]],
    ]
    assert copied.tolist() == [0, 1, 2, 3]


def test_a_sentence_in_one_case_has_columns_of_its_own():
    words = np.array(["Al", "ran", "al", "ran", "AL", "7"], object)
    view = view_of(Table({"word": words}, sequences=np.array([0, 0, 1, 1, 2, 2])))
    view._groups["shape"] = Indicators(forms=("shape",)).features(view)
    (split,) = ByCase(group="shape").features(view)
    columns = view.values(split).argmax(axis=1)
    assert (columns >= split.width // 2).tolist() == [False] * 2 + [True] * 4
    assert split[int(columns[3])].name == split[int(columns[1])].name + "(uncased)"


def test_an_appended_word_list_wins_and_decides_unseen_words(tmp_path):
    rng = np.random.default_rng(0)
    words = ["".join(letters) for letters in rng.choice(list("abcdefghijklmnop"), (1200, 7))]
    listed = set(words[::4])
    sentences = [["we", "saw", *words[at : at + 3]] for at in range(0, 1200, 3)]
    tags = [["B-X" if word in listed else "O" for word in line] for line in sentences]
    (tmp_path / "names.txt").write_text("\n".join(listed))
    settings = {
        "features.lists": {"use": "word_lists", "options": {"files": [tmp_path / "names.txt"]}},
        "experts.mine": {"use": "raw", "options": {"group": "lists"}},
    }
    tagger = Tagger(settings=QUICK | settings).fit(sentences[:200], tags[:200])
    assert "[word in names]" in tagger.model.terms
    assert tagger.evaluate(sentences[200:], tags[200:])["f1"] > 0.98


def test_with_nothing_won_the_model_says_that_it_is_untested():
    train = generated_corpus(2, seed=0)
    with pytest.warns(AuctionWarning) as caught:
        tagger = Tagger(settings=QUICK).fit(train)
    assert any("untested model" in str(warning.message) for warning in caught)
    assert "the whole model is untested" in tagger.model.summary()
    assert tagger.model.describe()["untested"] > 0
    assert tagger.evaluate(train)["f1"] > 0.9


def test_other_dictionaries_stand_beside_the_main_one(tmp_path):
    (tmp_path / "notes.txt").write_text("\n".join(" ".join(s.tokens) for s in TEST))
    AttributeDictionary.build(tmp_path / "notes.txt", rank=4).save(own := tmp_path / "own.dict")
    view = view_of(Table({"word": np.array(TEST.tokens, object)}))

    def names(**options):
        return [block.name for block in MoreStates(**options).features(view)]

    assert names() == names(dictionary="english") == []
    assert names(dictionary=own, files=[own]) == ["english(word)"]
    assert names(files=[own], unlabelled=tmp_path / "notes.txt") == ["own(word)", "notes(word)"]


def test_unlabelled_text_reaches_the_preset_or_is_refused(tmp_path):
    settings = {"unlabelled": tmp_path}
    assert Auction("ner", settings=settings)._plan.featurizers["domain"].unlabelled == tmp_path
    with pytest.raises(ConfigError, match="no featurizer of this config learns from unlabelled"):
        Auction("table", settings=settings)


def test_one_thin_term_does_not_leave_a_small_tagger_without_its_words():
    rng = np.random.default_rng(0)
    genes, diseases = ["TSC2", "PAH", "FMR1"], ["gout", "Niemann - Pick disease", "cri du chat"]
    sentences, tags = [], []
    for gene, disease in zip(rng.choice(genes, 100), rng.choice(diseases, 100), strict=True):
        words = disease.split()
        sentences.append(["A", gene, "-", "bound", "kind", "of", *words, "."])
        tags.append(["O", "B-G", "O", "O", "O", "O", "B-D", *["I-D"] * (len(words) - 1), "O"])
    thin = {f"experts.{name}": None for name in ("shape", "state", "words", "spelt", "around")}
    tagger = Tagger(settings=QUICK | thin).fit(sentences, tags)
    assert tagger.model.terms[0] == "ridge(usages)" and tagger.model.terms[-1] == "remainder"
    assert tagger.evaluate(sentences, tags)["f1"] > 0.95

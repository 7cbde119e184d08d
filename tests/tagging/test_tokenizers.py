import json
import re
from pathlib import Path

import pytest

from auction_core import Auction, ConfigError, Model, PluginError
from auction_core.text import Corpus, Tagger, Tokenizer, WebTokenizer

BARE = {
    "task": "tagging",
    "features": {"word": {"use": "indicators", "options": {"forms": ["lower"]}}},
    "model": {"background": ["word"]},
}
WORDS, TAGS = [["a+b", "x", "y"], ["y", "a+b"]] * 20, [["B-X", "O", "O"], ["O", "B-X"]] * 20


class Runs(Tokenizer):
    kind = "acme.runs.v1"
    pattern: str = r"\S+"

    def tokens(self, text):
        return re.findall(self.pattern, text)


class Backwards(Tokenizer):
    kind = "acme.backwards.v1"

    def spans(self, text):
        return super().spans(text)[::-1]


@pytest.mark.parametrize(
    "tokens",
    [
        "to Ann.Lee@Example.com .",
        "( o'neil+a@mail.x-y.co.uk ) ,",
        "www.Example.com/A.Page?x=1&y=2 ,",
        "( ftp://a.org/Bo_(cat) ) .",
        "My.Site.org/a/b !",
        "请 ann@example.com 谢",
        "end . Next",
    ],
)
def test_addresses_stay_whole(tokens):
    text = tokens.replace(" ", "").replace("toA", "to A")
    assert WebTokenizer().tokens(text) == tokens.split()


def test_a_wrapped_line_is_a_space():
    text = "We met Ann\r\nLee in New \n Delhi.\nA title\r\n\r\nNext\n \nLast"
    found = [text[spans[0][0] : spans[-1][1]] for spans in WebTokenizer().sentences(text)]
    assert found == ["We met Ann\r\nLee in New \n Delhi.", "A title", "Next", "Last"]


def test_old_models_keep_the_old_rule_and_new_ones_get_the_new():
    old = Tagger.load(Path(__file__).parents[1] / "release/saved/1-tagging-plain.model")
    assert [token.text for token in old.entities("Ann.Lee@a.org")] == ["Ann", ".", "Lee@a.org"]
    new = Tagger(BARE).fit([["a", "b"]] * 9, [["N", "V"]] * 9)
    assert [token.text for token in new.entities("Ann.Lee@a.org")] == ["Ann.Lee@a.org"]


def test_a_tagger_keeps_a_plugins_tokeniser(tmp_path):
    settings = {"tokenizer": {"use": Runs.kind, "options": {"pattern": "[^ ;]+"}}}
    Tagger(BARE, settings=settings, plugins=[Runs]).fit(WORDS, TAGS).save(path := tmp_path / "m")
    with pytest.raises(PluginError, match=r"needs the tokenizer 'acme\.runs\.v1'"):
        Tagger.load(path)
    loaded = Tagger.load(path, plugins=[Runs])
    assert [entity.text for entity in loaded.entities("y;a+b x")] == ["a+b"]
    (tmp_path / "a.txt").write_text("y;a+b x")
    loaded.model.predict_file(tmp_path / "a.txt", tmp_path / "out")
    assert json.loads((tmp_path / "out").read_text())["entities"][0]["text"] == "a+b"


@pytest.mark.parametrize(
    ("task", "use", "mark"), [("documents", "bag", ""), ("senses", "bag", " [[it]]")]
)
def test_a_classifier_keeps_it_too(tmp_path, task, use, mark):
    data = {"text": [f"a+b{mark}", f"b+a{mark}"] * 100, "label": ["ab", "ba"] * 100}
    config = {
        "task": task,
        "tokenizer": {"use": Runs.kind},
        "features": {"words": {"use": use}},
        "experts": {"words": {"use": "raw", "options": {"group": "words"}}},
    }
    Auction(config, plugins=[Runs]).fit(data).save(tmp_path / "m")
    assert Model.load(tmp_path / "m", plugins=[Runs]).evaluate(data)["accuracy"] == 1


def test_faults_are_named():
    with pytest.raises(ConfigError, match=r"web\.v2"):
        Tagger(BARE, settings={"tokenizer.use": "web"})
    tagger = Tagger(BARE, settings={"tokenizer.use": Backwards.kind}, plugins=[Backwards])
    with pytest.raises(PluginError, match=r"'acme\.backwards\.v1'.*in order"):
        tagger.fit(WORDS, TAGS).entities("x y")


def test_unlabelled_tokens_are_neither_learnt_nor_scored():
    partly = Corpus.from_sentences(WORDS + WORDS * 3, TAGS + [["-", "O", "O"], ["O", "-"]] * 60)
    tagger = Tagger(BARE).fit(partly)
    assert tagger.predict(WORDS[:2]) == TAGS[:2]
    assert tagger.evaluate(partly)["precision"] == 1
    plain = Corpus.from_sentences([["a", "b", "a"]] * 9, [["N", "V", "_"]] * 9)
    tagger = Tagger(BARE).fit(plain)
    assert (tagger.predict([["a"]]), tagger.evaluate(plain)["accuracy"]) == ([["N"]], 1)

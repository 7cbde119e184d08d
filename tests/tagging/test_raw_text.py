"""Raw text is split as the training text was, and its layout changes no entity."""

import json
import textwrap
from itertools import product

import numpy as np
import pytest

from auction_core import DataError
from auction_core.text import Tagger, read_conll
from featurizers.tokens.word_list import WordLists

pytestmark = pytest.mark.filterwarnings("ignore:there are only:auction_core.AuctionWarning")
QUICK = {
    "task": "tagging",
    "features": {
        "word": {"use": "indicators", "options": {"forms": ["lower"]}},
        "words": {"use": "window", "options": {"group": "word", "offsets": [0, -1, 1]}},
    },
    "model": {"background": ["words"], "epochs": 2},
}


def found(tagger, text):
    return [(text[entity.start : entity.end], entity.label) for entity in tagger.entities(text)]


def fitted_to_tokens(sentences, tmp_path):
    """Each token is `word` or `word|TAG`. The model is saved, as it must keep what it learnt."""
    rows = [[[*token.split("|"), "O"] for token in line.split()] for line in sentences * 6]
    tokens, tags = ([[row[at] for row in line] for line in rows] for at in (0, 1))
    Tagger(QUICK).fit(tokens, tags).save(tmp_path / "model")
    return Tagger.load(tmp_path / "model")


def spans_file(texts, tmp_path):
    """Each span is written `[words]`, and has the label X."""
    lines = []
    for marked in texts * 6:
        text, spans = "", []
        for at, piece in enumerate(marked.replace("]", "[").split("[")):
            spans += [[len(text), len(text + piece), "X"]] * (at % 2)
            text += piece
        lines.append(json.dumps({"text": text, "label": spans}) + "\n")
    (path := tmp_path / "train.jsonl").write_text("".join(lines))
    return path


@pytest.mark.parametrize(
    ("training", "text", "tokens", "entities"),
    [
        (
            [
                "the anti - TNF|B-X drug",
                "an ATM|B-X - linked long - term non - coding form",
                "by e-mail today",
            ],
            "the anti-TNF drug by e-mail of IL-2 at a-b.org/x-y",
            "the anti - TNF drug by e-mail of IL - 2 at a-b.org/x-y",
            ["TNF"],
        ),
        (
            ["take 500|B-X mg daily", "take 20|B-X ml daily", "the 3rd day"],
            "take 500ml daily the 3rd day",
            "take 500 ml daily the 3rd day",
            ["500"],
        ),
        (
            ["pour l' Allemagne|B-X et l' Italie|B-X", "il vient d' Oslo|B-X aujourd'hui"],
            "pour l’Italie et qu'Oslo aujourd'hui",
            "pour l’ Italie et qu' Oslo aujourd'hui",
            ["Italie", "Oslo"],
        ),
        (
            ["we saw IL-2/IL-4|B-X and/or CD4+|B-X cells", "see Abb. 2 and Oslo's|B-X cells"],
            "we saw CD4+ cells and p53/p21, see Abb. 2 and Rome's",
            "we saw CD4+ cells and p53/p21 , see Abb. 2 and Rome's",
            None,
        ),
        (
            ["我们 昨天 去 了 北京|B-X", "他们 今天 去 了 上海|B-X"],
            "我们今天去了上海和广州",
            "我们 今天 去 了 上海 和广州",
            ["上海"],
        ),
        (
            ["ฉัน ไป กรุงเทพ|B-X วันนี้", "เขา ไป ภูเก็ต|B-X เมื่อวาน"],
            "ฉันไปภูเก็ตวันนี้",
            "ฉัน ไป ภูเก็ต วันนี้",
            ["ภูเก็ต"],
        ),
        (
            ["민|B-X 수|I-X 는 서|B-X 울|I-X 에 갔 다", "철|B-X 호|I-X 를 만 났 다"],
            "철호는 서울에 갔다",
            "철 호 는 서 울 에 갔 다",
            ["철호", "서울"],
        ),
        (
            ["a well-known Oslo-based|B-X firm", "SOCCER - RESULTS of the long-term plan"],
            "a Rome-based firm, 500mg, O'Brien's 3/4",
            "a Rome-based firm , 500mg , O'Brien 's 3/4",
            None,
        ),
    ],
    ids=["hyphens", "units", "elision", "kept", "chinese", "thai", "korean", "as-it-was"],
)
def test_raw_text_is_split_as_the_training_tokens_were(training, text, tokens, entities, tmp_path):
    tagger = fitted_to_tokens(training, tmp_path)
    assert tagger.model.tokenizer.tokens(text) == tokens.split()
    assert entities is None or [words for words, _ in found(tagger, text)] == entities


@pytest.mark.parametrize(
    ("frame", "firsts", "seconds"),
    [
        ("an anti-[{}] drug and the [{}]-linked form", ["TNF", "IL6"], ["ATM", "VHL"]),
        ("take [{}]mg with [{}]ml of it", ["500", "2.5"], ["20", "75"]),
        ("pour l'[{}] et d'[{}] aussi", ["Allemagne", "Italie"], ["Oslo", "Espagne"]),
        ("dün [{}]'da ve [{}]'dan geldi", ["Ankara", "Bursa"], ["Adana", "Konya"]),
        ("[{}]는 [{}]에서 왔다.", ["민수", "철호"], ["부산", "서울"]),
        ("คุณ[{}]ไป[{}]วันนี้", ["สมชาย", "มาลี"], ["กรุงเทพ", "ภูเก็ต"]),
        ("הוא גר ב[{}] ונסע ל[{}] היום", ["חיפה", "אילת"], ["עכו", "צפת"]),
        ("see #[{}] and visit[{}] now", ["Oslo", "Rome"], ["Paris", "Bonn"]),
        ("at [{}]. in [{}] today", ["Acme Corp", "Apex Inc"], ["Paris", "Bonn"]),
    ],
    ids=["hyphens", "units", "french", "turkish", "korean", "thai", "hebrew", "tags", "stops"],
)
def test_spans_inside_words_train_and_are_predicted(frame, firsts, seconds, tmp_path):
    *seen, new = product(firsts, seconds)
    path = spans_file([frame.format(*pair) for pair in seen], tmp_path)
    Tagger(QUICK).fit(path).save(tmp_path / "model")
    tagger, text = (
        Tagger.load(tmp_path / "model"),
        frame.format(*new).replace("[", "").replace("]", ""),
    )
    assert found(tagger, text) == [(new[0], "X"), (new[1], "X")]
    assert tagger.evaluate(path).overall["f1"] == 1


def test_a_corpus_that_was_read_first_teaches_the_same(tmp_path):
    path = spans_file(["[민수]는 [부산]에 갔다.", "an anti-[TNF] drug"], tmp_path)
    learnt = Tagger(QUICK).fit(path).model.tokenizer
    assert Tagger(QUICK).fit(read_conll(path)[:-1]).model.tokenizer == learnt
    assert learnt.tokens("anti-IL6 서울") == ["anti", "-", "IL6", "서", "울"]


def test_a_model_learns_nothing_from_the_spans_that_it_is_scored_on(tmp_path):
    tagger = Tagger(QUICK).fit(spans_file(["a new [TNF] drug"], tmp_path))
    with pytest.raises(DataError, match="off the token edges"):
        tagger.evaluate(spans_file(["an anti-[TNF] drug"], tmp_path))


@pytest.mark.parametrize("text", ["we saw [Osl]o today", "in 1[996] it rose"])
def test_a_span_that_slipped_is_still_refused(text, tmp_path):
    with pytest.raises(DataError, match="off the token edges"):
        read_conll(spans_file([text], tmp_path))


def test_no_word_of_one_document_is_kept(tmp_path):
    common = [["we", "saw", "C++", "5", "mg"]] * 4
    rare = [["we", "saw", "Zyx++", "5", "qux"], ["we", "saw", "Zyx-secret", "x", "y"]]
    tagger = Tagger(QUICK).fit(common + rare, [["O", "O", "B-X", "O", "O"]] * 6)
    kept = repr(tagger.model.tokenizer)
    assert "C++" in kept and not any(word in kept for word in ("Zyx", "qux", "secret"))


@pytest.mark.parametrize(
    ("name", "tokens"),
    [("Tay-Sachs Inc.", "Tay - Sachs Inc."), ("Côte d'Or", "Côte d' Or"), ("서울", "서 울")],
)
def test_a_word_list_matches_text_that_is_split_more_finely(name, tokens, tmp_path):
    (path := tmp_path / "names.txt").write_text(name, "utf-8")
    words = np.array(["in", *tokens.split(), "today"], object)
    marks = WordLists(files=[path])._read(path).apply(words, np.zeros(len(words)))
    assert marks[:, 0].tolist() == [0, *[1] * len(tokens.split()), 0]


TEXT = "Maria Novak flew from Oslo to Boston."


@pytest.mark.parametrize("unseen", "\u00ad\u200b\u200c\u200d\u200e\u202a\u2060\u2069\ufe0f\ufeff")
def test_an_invisible_character_changes_nothing_wherever_it_stands(tagger, unseen):
    expected = tagger.entities(TEXT)
    assert [entity.text for entity in expected] == ["Maria Novak", "Oslo", "Boston"]
    for at in range(len(TEXT) + 1):
        text = TEXT[:at] + unseen + TEXT[at:]
        entities = tagger.entities(text)
        assert all(text[entity.start : entity.end] == entity.text for entity in entities)
        assert [(e.text.replace(unseen, ""), e.label, e.probability) for e in entities] == [
            (e.text, e.label, e.probability) for e in expected
        ]


def test_joiners_stay_where_they_spell(tagger):
    tokens = ["می\u200cروم", "👩\u200d🔬", "❤\ufe0f"]
    assert tagger.model.tokenizer.tokens(" ".join(tokens)) == tokens


@pytest.mark.parametrize("cut", ["-\n", "-\r\n", "- \n  ", "\u00ad\n", "\u2010\n"])
def test_a_word_hyphenated_at_the_end_of_a_line_is_one_word(tagger, cut):
    entities = tagger.entities(TEXT.replace("Novak", f"No{cut}vak").replace("ton", f"{cut}ton"))
    assert [entity.text for entity in entities] == [f"Maria No{cut}vak", "Oslo", f"Bos{cut}ton"]
    assert [e.probability for e in entities] == [e.probability for e in tagger.entities(TEXT)]


def test_a_words_own_hyphen_stays_at_the_end_of_a_line(tmp_path):
    tokenizer = fitted_to_tokens(["an Oslo-based|B-X firm"], tmp_path).model.tokenizer
    words = ["Tay-Sachs", "ATM-linked", "COVID-19", "Rome-based"]
    assert tokenizer.tokens(" ".join(words).replace("-", "-\n")) == words


@pytest.mark.parametrize(
    "items",
    [
        ["Maria Novak", "Acme Corp", "12 Main Street", "Oslo"],
        ["Best regards,", "Maria Novak", "Bank of Norway", "maria@bank.no"],
        ["Please send the parcel to Maria Novak", "Acme Corp", "Oslo"],
        ["Maria Novak", "Oslo is a city that she has always liked."],
        ["maria novak", "acme corp", "oslo"],
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\t"])
def test_a_tab_or_a_line_of_a_block_ends_a_sentence_and_so_an_entity(tagger, items, end):
    text = end.join(items)
    sentences = tagger.model.tokenizer.sentences(text)
    assert [text[spans[0][0] : spans[-1][1]] for spans in sentences] == items
    assert not any(end in entity.text for entity in tagger.entities(text))


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_hard_wrapped_prose_is_read_as_if_on_one_line(tagger, case):
    text = case(
        "On Monday the board said that Maria Novak, Nina Walsh and Tom Berg flew from Oslo to "
        "New York to meet Acme Corp. Nobody had told the Bank of England or Maria Novak."
    )
    expected = [(e.start, e.end, e.label) for e in tagger.entities(text)]
    for width in range(25, 100):
        wrapped = textwrap.fill(text, width)
        assert [(e.start, e.end, e.label) for e in tagger.entities(wrapped)] == expected, wrapped


def test_one_huge_token_does_not_stop_a_batch(tagger, tmp_path):
    texts = [TEXT, "See " + "x" * 12_000 + " in Oslo.", TEXT]
    (source := tmp_path / "texts.txt").write_text("\n".join(texts))
    tagger.model.predict_file(source, output := tmp_path / "tagged.jsonl")
    written = [json.loads(line)["entities"] for line in output.read_text().splitlines()]
    assert [[(e["text"], e["label"]) for e in own] for own in written] == [
        found(tagger, text) for text in texts
    ]

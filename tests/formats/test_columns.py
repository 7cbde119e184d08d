import io
import unicodedata

import pytest

from auction_core import ConfigError, DataError
from auction_core._formats.options import TagOptions
from auction_core._formats.text import tagged
from auction_core._formats.text.predictions import write_tagged
from auction_core._formats.text.tagged import read_tagged, stream_tagged
from auction_core.text import read_conll

CLEAN = '# S O\nJosé N B-PER\n" Q O\n\n#tag N O\n\n-DOCSTART- -X- O\n\nAcme N B-ORG\n'
CONLLU = """\
# newdoc id = a
# text = Ann can't
1\tAnn\tAnn\tPROPN\tNNP\t_\t0\troot\t_\tNER=B-PER|SpaceAfter=No
2-3\tcan't\t_\t_\t_\t_\t_\t_\t_\t_
2\tca\tcan\tAUX\tMD\t_\t1\taux\t_\t_
3\tn't\tnot\tPART\tRB\t_\t1\tx\t_\tNER=O
3.1\tgo\tgo\tVERB\tVB\t_\t_\t_\t1:x\t_

# newdoc
1\t#\t#\tSYM\tNN\t_\t0\troot\t_\t_

"""


def predicted(path, tag, **options):
    out = io.StringIO()
    for chunk in stream_tagged(path, TagOptions(**options)):
        write_tagged(chunk, [tag] * len(chunk.tokens), out)
    return out.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "   ").replace("\n", " \n"),
        CLEAN.replace(" ", "\t").replace("\n\n", "\n\t\t\n\n \n"),
        CLEAN.replace(" ", "\t").replace('"', '""""'),
        CLEAN.replace("\n-DOCSTART- -X- O\n\n", "-DOCSTART-\n"),
        "-DOCSTART- -X- -X- O\n" + CLEAN + "\n-DOCSTART-\n",
        "word pos tag\n" + CLEAN,
        unicodedata.normalize("NFD", CLEAN),
    ],
)
@pytest.mark.parametrize("name", ["a.conll", "a.txt"])
def test_layouts(write, name, text):
    corpus = read_conll(write(name, text))
    assert [s.tokens for s in corpus] == [["#", "José", '"'], ["#tag"], ["Acme"]]
    assert corpus.spans() == [(1, 2, "PER"), (4, 5, "ORG")]
    assert corpus.document_starts.tolist() == [0, 4]
    assert corpus.columns == {"2": ["S", "N", "Q", "N", "N"]}


def test_a_token_stays_whole(write):
    assert read_conll(write("a", "New York\tB-LOC\nis\tO\n")).tokens == ["New York", "is"]
    corpus = read_conll(write("a", "1\u00a0000 O\na\u2028b B-X\n\u00a0 O\n"))
    assert corpus.tokens == ["1\u00a0000", "a\u2028b", "\u00a0"]
    assert corpus.document_starts is None


def test_choosing_columns(write):
    path = write("a", "1 Ann B-PER N\n2 ran O V\n\n1 Bo B-PER N\n")
    assert read_conll(path).tokens == ["Ann", "ran", "Bo"]
    assert read_conll(path).scheme == "plain"
    assert read_conll(path, label=3, scheme="iob1").scheme == "iob1"
    assert read_conll(path, word=1).tokens == ["1", "2", "1"]
    with pytest.raises(DataError, match="no column 9"):
        read_conll(path, label=9)
    with pytest.raises(ConfigError, match="scheme='bio'"):
        read_conll(path, scheme="bio")


def test_every_problem_has_its_line(write):
    path = write("a", "a N B-X\nb O\nc N I-X\n\nd N 0\ne N B_X\nf N B-Y\ng N O\nh i N O\n")
    with pytest.raises(DataError) as caught:
        read_conll(path)
    lines = [problem.split(", line ")[1][:13] for problem in caught.value.problems]
    assert lines == ["2: expected 3", "5: '0' is not", "6: 'B_X' is n", "9: expected 3"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no tokens"),
        ("a\nb\n", "one column, so no tags"),
        ("a b-per\nb O\n", "'b-per' is not a tag"),
        ("a O\n" + "b" * 10_001 + " O\n", "line 2: a token is longer than the limit"),
        ("".join(f"a T{n}\n" for n in range(2_001)), "2,001 different tags"),
        ("a " * 1_001, "1,001 fields, over the limit"),
    ],
    ids=["empty", "untagged", "lower case", "token", "classes", "fields"],
)
def test_refusals(write, text, cause):
    with pytest.raises(DataError, match=cause):
        read_tagged(write("a", text), TagOptions(), labelled=True)


def test_prediction_keeps_every_line_and_needs_no_gold(write):
    text = "-DOCSTART-\tO\n\nNew York\tO\n\t\n\nb\tO\n"
    expected = "-DOCSTART-\tO\tO\n\nNew York\tO\tB-X\n\n\nb\tO\tB-X\n"
    assert predicted(write("a", text), "B-X") == expected
    assert predicted(
        write("a.txt", "Ann\nran\n\nBo\n"), "O"
    ) == "Ann {0}\nran {0}\n\nBo {0}\n".format("-UNTAGGED- O")
    assert read_conll(write("a.txt", "Ann\nran\n")).tags is None


@pytest.mark.parametrize("text", [CLEAN * 9, "a O\nb O\nc O\n\n\n" * 9, CONLLU * 9])
def test_streaming_cuts_only_between_documents(write, monkeypatch, text):
    path = write("a", text)
    whole, written = read_conll(path), predicted(path, "O")
    monkeypatch.setattr(tagged, "CHUNK_TOKENS", 7)
    chunks = list(stream_tagged(path, TagOptions()))
    assert len(chunks) > 3
    assert [s.tokens for chunk in chunks for s in chunk] == [s.tokens for s in whole]
    if whole.document_starts is not None:
        documents = [d.tokens for chunk in chunks for d in chunk.documents()]
        assert documents == [d.tokens for d in whole.documents()]
    assert predicted(path, "O") == written


@pytest.mark.parametrize("name", ["a.conllu", "a.conll"])
def test_conllu(write, name):
    path = write(name, CONLLU)
    corpus = read_conll(path)
    assert [s.tokens for s in corpus] == [["Ann", "ca", "n't"], ["#"]]
    assert (corpus.tags, corpus.scheme) == (["PROPN", "AUX", "PART", "SYM"], "plain")
    assert corpus.document_starts.tolist() == [0, 3]
    assert read_conll(path, label="XPOS").tags == ["NNP", "MD", "RB", "NN"]
    assert read_conll(path, label="NER").spans() == [(0, 1, "PER")]
    with pytest.raises(DataError, match=r"no tags under 'Entity'.*'NER'"):
        read_conll(path, label="Entity")
    with pytest.raises(DataError, match=r"line 5: .* found 9"):
        read_conll(write(name, CONLLU.replace("\tMD", "")))


def test_conllu_predictions_are_conllu(write):
    path = write("a.conllu", CONLLU)
    out = write("out.conllu", predicted(path, "AUX"))
    written = read_conll(out)
    assert written.tags == ["AUX"] * 4
    assert written.columns["misc"][1:] == ["_", "NER=O|input_UPOS=PART", "input_UPOS=SYM"]
    for _ in range(2):
        assert read_tagged(out, TagOptions(prefer="labels"), labelled=True).tags == [
            *("PROPN", "AUX", "PART", "SYM")
        ]
        out = write("out.conllu", predicted(out, "NOUN"))
    named = read_conll(write("b.conllu", predicted(path, "B-X")), label="NER")
    assert named.tags == ["B-X"] * 4
    assert named.columns["misc"][0] == "SpaceAfter=No|input_NER=B-PER|NER=B-X"
    assert named.columns["upos"] == read_conll(path).tags

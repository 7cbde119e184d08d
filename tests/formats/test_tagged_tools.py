"""Tagged text as labelling tools and shared tasks write it."""

import json

import polars as pl
import pytest
from formats.tagged_files import FILES, SENTENCES, predicted, text_of, token_list, webanno

from auction_core import AuctionWarning, DataError, Reader
from auction_core._formats.options import AnyOptions, TagOptions
from auction_core._formats.survey import survey
from auction_core._formats.text.tagged import read_tagged
from auction_core._formats.text.unlabelled import labelled_part
from auction_core.text import read_conll

WORDS = [[word for word, _ in sentence] for sentence in SENTENCES]
TAGS = [tag for sentence in SENTENCES for _, tag in sentence]
pytestmark = pytest.mark.filterwarnings("error", "ignore:.*each hold")


def read(path, **options):
    return read_tagged(path, TagOptions(**{"prefer": "spans"} | options), labelled=True)


@pytest.fixture
def jsonl(write):
    return lambda *records: write("a.jsonl", "".join(json.dumps(r) + "\n" for r in records))


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_corpus_and_so_does_its_output(write, name):
    path = write(name, FILES[name](SENTENCES))
    out = predicted(path, ["B-PER", *["O"] * (len(TAGS) - 1)])
    if name in ("slash.txt", "spacy.iob", "pubtator.txt"):  # These come back in another format.
        out = out.rename(out.with_suffix(".out"))
    for corpus in (read(path), read(out)):
        assert ([s.tokens for s in corpus], corpus.tags) == (WORDS, TAGS)


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
@pytest.mark.parametrize("name", [n for n in FILES if n not in ("no-header.csv", "studio.csv")])
def test_check_knows_them_with_no_config(write, name):
    found = survey(write(name, FILES[name](SENTENCES)), AnyOptions())
    assert (found.problems, found.facts.get("sentences")) == ([], "3")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_brat(write, ending):
    text = ending.join(["Hi .", "Ann", "Lee left Ulm and Bo ."])
    ann, lee, ulm = (text.index(word) for word in ("Ann", "Lee", "Ulm"))
    marks = f"T1\tPER {ann} {ann + 3};{lee} {lee + 3}\tAnn Lee\nT2\tLOC {ulm} {ulm + 3}\tUlm\n"
    folder = write("brat/a.txt", text.replace(ending, "\r\n")).parent
    write("brat/a.ann", marks + "R1\tIn Arg1:T1 Arg2:T2\n")
    write("brat/later/b.txt", "Not yet done .")
    for path in (folder, folder / "a.ann", folder / "a.txt"):
        corpus = read(path)
        assert (len(corpus.tokens), corpus.spans()) == (9, [(2, 4, "PER"), (5, 6, "LOC")])
    first, second = map(json.loads, predicted(folder).read_text().splitlines())
    assert (first["other_annotations"], second["file"]) == (
        ["R1\tIn Arg1:T1 Arg2:T2"],
        "later/b.txt",
    )
    write("brat/a.ann", "T1\tPER 0 2;15 19\tHi left\n")
    with pytest.raises(DataError, match=r"a\.txt: the PER span .* in separate pieces"):
        read(folder)


def test_webanno_spans_that_tags_cannot_hold(write):
    text = webanno([[("Oslo", "B-ORG"), ("Choir", "I-ORG"), ("sang", "O")]])
    path = write("a.tsv", text.replace("ORG[100]", "ORG[100]|LOC", 1))
    with pytest.raises(DataError, match=r"line 8: the LOC span .*'Oslo' overlaps"):
        read(path)
    assert read(path, prefer="labels").tags == ["X"] * 3
    part = write("a.tsv", text + "1-3.1\t2-3\tsa\t_\t*\tACT\t_\t\n")
    with pytest.warns(AuctionWarning, match="'sa' is off the token edges"):
        assert read(part, misaligned="expand").tags == ["B-ORG", "I-ORG", "B-ACT"]


def test_hugging_face_parquet(tmp_path):
    names = sorted(set(TAGS))
    frame = pl.DataFrame(
        [r | {"ner_tags": [*map(names.index, r["ner_tags"])]} for r in map(token_list, SENTENCES)]
    )
    info = {"info": {"features": {"ner_tags": {"feature": {"names": names}}}}}
    frame.write_parquet(path := tmp_path / "a.parquet", metadata={"huggingface": json.dumps(info)})
    assert read(path).tags == TAGS
    written = predicted(path, TAGS)
    assert read(written).tags == TAGS
    out = pl.read_parquet(written)
    assert out.drop("predicted_tags").equals(frame)
    assert out["predicted_tags"].to_list() == [token_list(s)["ner_tags"] for s in SENTENCES]


def test_label_studio_takes_the_truth_and_leaves_out_what_is_not_done(write):
    def annotation(label, **more):
        return {
            "result": [{"value": {"start": 3, "end": 6, "text": "Ann", "labels": [label]}}]
        } | more

    done = [annotation("PER", ground_truth=True), annotation("ORG")]
    tasks = [{"data": {"text": "😀 Ann"}, "annotations": done}, {"data": {"text": "Bo"}}]
    found = survey(write("a.json", json.dumps(tasks)), AnyOptions())
    assert (found.data.tags, found.facts["skipped"]) == (["O", "B-PER"], "1 unannotated task")


def test_prodigy(jsonl):
    text, spans = text_of(SENTENCES[0])
    spans = [dict(zip(("start", "end", "label"), span, strict=False)) for span in spans]
    wrong = {"start": 8, "end": 12, "label": "ORG"}
    records = [{"text": text, "spans": [span], "answer": "accept"} for span in spans]
    records[1]["spans"].append(wrong | {"answer": "reject"})
    path = jsonl(*records, {"text": text, "spans": [wrong], "answer": "reject"})
    assert read(path).tags == TAGS[:8]
    assert len(predicted(path).read_text().splitlines()) == 4


def test_offsets_that_fit_in_either_unit(jsonl):
    path = jsonl({"text": "𠮷田在北京住", "label": [[0, 3, "PER"], [4, 6, "LOC"]]})
    with pytest.raises(DataError, match=r"'𠮷田在'.*'𠮷田'.*data\.offsets"):
        read(path)
    assert read(path, offsets="utf16").spans() == [(0, 2, "PER"), (3, 5, "LOC")]
    assert read(path, offsets="characters").spans() == [(0, 3, "PER"), (4, 6, "LOC")]
    assert read(jsonl({"text": "😀 Ann won", "label": [[2, 5, "PER"]]})).tags == ["O", "B-PER", "O"]


def test_predictions_are_never_taken_for_gold_in_silence(jsonl, write):
    ours = [{"start": 0, "end": 3, "label": "ORG", "probability": 0.9}]
    path = jsonl({"text": "Ann", "entities": ours}, {"text": "Bo", "label": [[0, 2, "PER"]]})
    assert read(path).tags == ["O", "B-PER"]
    with pytest.raises(DataError, match="a model wrote them"):
        read(jsonl({"text": "Ann", "entities": ours}))
    twice = predicted(predicted(jsonl({"text": "Ann", "entities": [[0, 3, "PER"]]})))
    assert read(twice).tags == ["B-PER"]
    with pytest.warns(AuctionWarning, match="columns 2 and 3 each hold tags"):
        assert read(write("a", "a D D\nb N N\nc V V\nd N V\n")).tags == list("DNVN")


@pytest.mark.parametrize(
    ("name", "text", "labelled"),
    [
        ("a.jsonl", '{"tokens": ["a", "b", "c", "d"], "ner": ["U-X", "-", null, "O"]}', "B-X O"),
        ("a.conll", "a B-X\nb _\nc -\nd O\n", "B-X O"),
        (
            "a.conllu",
            "".join(
                f"{n}\t{w}\t_\t{t}" + "\t_" * 6 + "\n" for n, w, t in ["1aN", "2b_", "3c_", "4dV"]
            ),
            "N V",
        ),
    ],
)
def test_unlabelled_tokens(write, name, text, labelled):
    found = survey(write(name, text), AnyOptions(), tagged=True)
    assert found.data.unlabelled.tolist() == [False, True, True, False]
    assert found.facts["unlabelled"] == "2 tokens, left out"
    part = labelled_part(found.data)
    assert [s.tokens for s in part] == [["a"], ["d"]]
    assert " ".join(part.tags).replace("U-", "B-") == labelled


def test_numbers_before_the_words(write):
    for rows in (["7 a", "8 b", "", "9 c"], ["1 1 a", "1 2 b", "2 1 c"], ["1 a", "2 b", "1 c"]):
        text = "".join(f"{row} B-X\n" if row else "\n" for row in rows)
        assert [s.tokens for s in read(write("a.conll", text))] == [["a", "b"], ["c"]]


def test_a_row_that_lost_its_tag_is_no_comment(write):
    with pytest.raises(DataError, match="line 4: expected 2 fields"):
        read(write("a.conll", "a B-X\nb O\n\n#tag\nc O\n"))


@pytest.mark.parametrize(
    "text",
    [
        "Acme built the B-17\n",
        "We took I-95\nIt beat B-52\nAnn flew B-2\n",
        "Ann takes vitamin O\n",
        "".join(f"{a}a {b}b\n" for a in "ABCDEFGH" for b in "ABCDEFGH"),
        "see/a.html and/b.html\n1/2/2020 3/4/2021\n",
    ],
)
def test_prose_is_not_columns(write, text):
    records = map(json.loads, predicted(write("a.txt", text)).read_text().splitlines())
    assert [record["text"] for record in records] == text.splitlines()


def test_a_plugins_reader(write):
    class Stars(Reader):
        kind, suffixes = "acme.stars", (".stars",)

        def texts(self, source):
            for number, line in enumerate(source.lines(), 1):
                start = line.index("*")
                yield number, {"text": line.replace("*", ""), "spans": [[start, start + 3, "X"]]}

    options = TagOptions()
    options._readers = (Stars,)
    assert read_tagged(write("a.stars", "Hi *Ann\n"), options, labelled=True).tags == ["O", "B-X"]
    with pytest.raises(DataError, match="line 2: the X span"):
        read_tagged(write("a.stars", "*Ann\n*Anna\n"), options, labelled=True)


def test_entities_in_misc_are_pointed_out(write):
    with pytest.warns(AuctionWarning, match=r"data\.label=name"):
        assert read_conll(write("a.conllu", FILES["misc.conllu"](SENTENCES))).scheme == "plain"


def test_spacys_docbin(tmp_path):
    tokens = pytest.importorskip("spacy.tokens")
    from spacy.vocab import Vocab

    tags = ["B-PER", "O", None, "O"]
    doc = tokens.Doc(Vocab(), words=["Ann", "met", "Bo", "\n"], ents=tags, pos=["X"] * 4)
    tokens.DocBin(docs=[doc]).to_disk(path := tmp_path / "a.spacy")
    corpus = read(path)
    assert (corpus.spans(), corpus.unlabelled.tolist()) == ([(0, 1, "PER")], [False, False, True])
    assert read(path, prefer="labels").tags == ["X"] * 3


def test_what_is_not_a_token_is_pointed_out(write):
    with pytest.raises(DataError, match="line 3: a token runs over lines"):
        read(write("a.csv", 'word,tag\nA,O\n",O\nAnn,B-PER\n",O\n'))
    with pytest.warns(AuctionWarning, match="head their column `text`"):
        predicted(write("a.tsv", "x\tAnn Lee left for Ulm today\n"))

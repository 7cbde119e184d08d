"""Only what somebody annotated is taken for the truth, and all of it is."""

import csv
import json

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from auction_core import Auction, AuctionWarning, DataError, tools
from auction_core._formats.options import GridOptions
from auction_core._formats.tables.reading import read_table
from auction_core.text import DocumentClassifier, read_conll

WORDS = ["Maria", "Novak", "flew", "to", "Oslo", "."]
TOPICS = {"money": "bank loan rate", "sport": "goal match team"}


def saved(path, rows):
    """As Label Studio's JSON-MIN or its CSV."""
    if path.suffix == ".json":
        path.write_text(json.dumps(rows))
        return path
    with path.open("w", newline="") as stream:
        (
            writer := csv.DictWriter(stream, list(rows[0]), quoting=csv.QUOTE_NONNUMERIC)
        ).writeheader()
        for row in rows:
            writer.writerow(
                {k: json.dumps(v) if type(v) in (list, dict) else v for k, v in row.items()}
            )
    return path


def entities(corpus):
    return [(" ".join(corpus.tokens[a:b]), label) for a, b, label in corpus.spans()]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.conll", "{word}"),
        ("a.conll", "{word} NN"),
        ("a.conllu", "{at}\t{word}" + "\t_" * 8),
        ("a.txt", "Then {word} met Maria Novak."),
    ],
)
def test_a_model_is_not_scored_on_its_own_predictions(tagger, tmp_path, name, line):
    lines = [line.format(at=at, word=word) for at, word in enumerate(WORDS, 1)]
    (source := tmp_path / name).write_text("\n".join(lines) + "\n\n")
    output = tmp_path / name.replace("a.", "p.").replace("txt", "jsonl")
    tagger.model.predict_file(source, output)
    with pytest.raises(DataError, match="has no true tags") as caught:
        tagger.evaluate(output)
    place = str(caught.value).rpartition("=")[2]
    assert tagger.model.evaluate(output, settings={"data.label": place})["f1"] == 1


def test_a_label_is_the_same_in_any_letter_case(tmp_path):
    (path := tmp_path / "a.conll").write_text("Tom B-per\nwon O\n\nAnn B-PER\nLee I-PER\nwon O\n")
    assert entities(read_conll(path)) == [("Tom", "PER"), ("Ann Lee", "PER")]


@pytest.mark.parametrize("suffix", [".json", ".csv"])
def test_label_studio_s_flat_exports_give_each_task_s_last_annotation(tmp_path, suffix):
    def row(task, annotation, text, label=None, day=1):
        spans = [{"start": 0, "end": 3, "text": text[:3], "labels": [label]}] if label else None
        dates = {"updated_at": annotation and f"2024-01-0{day}T00:00:00Z"}
        return {"id": task, "annotation_id": annotation, "text": text, "label": spans, **dates}

    rows = [
        row(1, 4, "Ann won .", "PER", 2),
        row(1, 1, "Ann won .", "ORG"),
        row(2, None, "Bob ran ."),
    ]
    path = saved(tmp_path / f"a{suffix}", [*rows, row(3, 2, "It rained .")])
    corpus = read_conll(path)
    assert len(corpus) == 2 and entities(corpus) == [("Ann", "PER")]
    assert tools.check_file(path, config="ner")["facts"]["skipped"] == "1 unannotated task"


@pytest.mark.parametrize("suffix", [".json", ".csv"])
def test_label_studio_s_choices_are_labels(tmp_path, suffix):
    rows = []
    for at in range(60):
        chosen = [["money"], ["sport"], ["money", "sport"]][at % 3]
        label = {"choices": chosen} if chosen[1:] else chosen[0]
        text = " ".join(map(TOPICS.get, chosen))
        rows.append({"id": at, "annotation_id": at, "text": text, "label": label})
    rows += [{"id": 60, "annotation_id": None, "text": "bank loan rate", "label": None}]
    with pytest.warns(AuctionWarning) as caught:
        model = Auction("multilabel").fit(saved(tmp_path / f"a{suffix}", rows))
    assert any("left out 1 of 61 rows" in str(warning.message) for warning in caught)
    assert model.labels == ("money", "sport")
    with pytest.raises(DataError, match="use the preset multilabel"):
        Auction("documents").fit(tmp_path / f"a{suffix}")


def test_the_ground_truth_beats_a_later_choice(tmp_path):
    def annotation(choice, day, **more):
        return {
            "result": [{"value": {"choices": [choice]}}],
            "updated_at": f"2024-01-0{day}",
            **more,
        }

    tasks = [
        [annotation("pos", 1, ground_truth=True), annotation("neg", 2)],
        [annotation("pos", 2), annotation("neg", 1), annotation("neg", 3, was_cancelled=True)],
    ]
    path = saved(tmp_path / "a.json", [{"data": {"text": "fun"}, "annotations": a} for a in tasks])
    assert read_table(path, GridOptions())["label"].tolist() == [["pos"], ["pos"]]


def test_doccano_quotes_some_of_fasttext_s_lines(tmp_path):
    lines = ['"__label__a one, ""two"" "', '__label__b "three"', '"__label__a four', 'five"']
    (path := tmp_path / "a.txt").write_text("\n".join(lines))
    table = read_table(path, GridOptions())
    assert table["text"].tolist() == ['one, "two"', '"three"', "four\nfive"]
    assert table["label"].tolist() == ["a", "b", "a"]


def test_spacy_s_span_groups_are_read_or_named(tmp_path):
    tokens = pytest.importorskip("spacy.tokens")
    doc, path = tokens.Doc(pytest.importorskip("spacy").Vocab(), WORDS), tmp_path / "a.spacy"
    doc.spans["sc"] = [tokens.Span(doc, 0, 2, "PER")]
    tokens.DocBin(docs=[doc]).to_disk(path)
    assert entities(read_conll(path)) == [("Maria Novak", "PER")]
    doc.spans["places"] = [tokens.Span(doc, 4, 5, "LOC")]
    tokens.DocBin(docs=[doc]).to_disk(path)
    with pytest.raises(DataError, match=r"'places', 'sc'; --set data\.label=places"):
        read_conll(path)
    assert entities(read_conll(path, label="places")) == [("Oslo", "LOC")]


def test_doccano_gets_utf16_offsets_and_they_come_back(tagger, tmp_path):
    text = "😀😀 Maria Novak flew from Paris to Oslo on Monday."
    (picked,) = tagger.model.select([text], 1, output=tmp_path / "a.jsonl")
    written = json.loads((tmp_path / "a.jsonl").read_text("utf-8"))
    assert picked["label"][-1] == [34, 38, "LOC"] and written["label"][-1] == [36, 40, "LOC"]
    assert entities(read_conll(tmp_path / "a.jsonl"))[-1] == ("Oslo", "LOC")


@pytest.mark.parametrize(
    "form", [list, np.array, lambda rows: [str(np.array(r, float)) for r in rows]]
)
@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
def test_lists_of_0_and_1_mark_labels_by_position(form):
    marks = [[1, 0, 0], [0, 1, 0], [1, 0, 1], [0, 0, 1]] * 20
    words = ["bank loan", "goal match", "soup bread"]
    texts = [" ".join(word for word, on in zip(words, row, strict=True) if on) for row in marks]
    classifier = DocumentClassifier("multilabel").fit(texts, form(marks))
    assert list(map(list, classifier.predict(texts[:4]))) == [[0], [1], [0, 2], [2]]


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
def test_a_classifier_of_texts_takes_scikit_learn_s_arguments():
    with pytest.raises(NotFittedError):
        DocumentClassifier().predict(X=["bank"])
    texts, labels = ["bank", "bank", "goal", "goal"] * 20, ["a", "b", "a", "b"] * 20
    weights = [9, 1, 1, 9] * 20
    classifier = DocumentClassifier().fit(X=texts, y=labels, sample_weight=weights)
    assert classifier.predict(X=["bank", "goal"]).tolist() == ["a", "b"]
    assert classifier.score(X=texts, y=labels) == pytest.approx(0.5)
    assert classifier.score(texts, labels, sample_weight=weights) == pytest.approx(0.9)


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
def test_doccano_s_joined_labels_are_parted():
    labels = ["money", "sport", "money#sport", "C#"] * 10
    texts = ["bank", "goal", "bank goal", "code"] * 10
    model = Auction("multilabel").fit({"text": texts, "label": labels})
    assert model.labels == ("C#", "money", "sport")
    assert model.evaluate({"text": ["bank goal"], "label": ["sport#money"]})["micro_f1"] == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "1.0\tAnn\tB-PER\n2.0\tmet\tO\n3.0\tBo\tB-PER\n"),
        ("a.tsv", "# Exported today\nlabel\tword\tid\nB-PER\tAnn\t1\nO\tmet\t2\nB-PER\tBo\t3\n"),
        ("a.tsv", '"Ann "\t"B-PER"\n"met"\t"O"\n"Bo"\t"B-PER."\n'),
        ("a.jsonl", '{"tokens": [" Ann ", "met", "Bo"], "tags": ["B-PER ", "O", "B-PER"]}'),
        ("a.jsonl", '{"text": "Ann met Bo", "label": [["0", "3", "PER"], [8, 10, "ＰＥＲ"]]}'),
    ],
)
def test_a_file_as_it_is_saved_reads_as_a_clean_one(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    assert entities(read_conll(tmp_path / name)) == [("Ann", "PER"), ("Bo", "PER")]

"""Writes the same tagged sentences as each tool would. A sentence is a list of (word, IOB2 tag)."""

import csv
import io
import json
from itertools import accumulate

from auction_core._formats.options import TagOptions
from auction_core._formats.text.predictions import predict_file
from auction_core._formats.text.schemes import to_spans

SENTENCES = [
    list(zip(words.split(), tags.split(), strict=True))
    for words, tags in [
        ("Ann Lee left São Paulo , NA .", "B-PER I-PER O B-LOC I-LOC O B-LOC O"),
        ('# 1 is " Acme " .', "O O O O B-ORG O O"),
        ("Bo Cy won 3/4 .", "B-PER B-PER O O O"),
    ]
]


def spans_of(sentence):
    return to_spans([tag for _, tag in sentence], [0], "iob2")


def text_of(sentence):
    """The text, and the (start, end, label, words) of each of its spans."""
    text = " ".join(word for word, _ in sentence)
    at = list(accumulate((len(word) + 1 for word, _ in sentence), initial=0))
    edges = [(at[start], at[end] - 1, label) for start, end, label in spans_of(sentence)]
    return text, [(*edge, text[edge[0] : edge[1]]) for edge in edges]


def rows(row, above="", top=""):
    """A writer of a token on each line, from a function of its number, word and tag."""
    return lambda sentences: (
        top
        + "".join(
            above + "".join(row(n, *pair) + "\n" for n, pair in enumerate(sentence, 1)) + "\n"
            for sentence in sentences
        )
    )


def suffixed(tag):
    return "-" if tag == "O" else f"{tag[2:]}_{tag[0]}"


def json_lines(record):
    return lambda sentences: "".join(json.dumps(record(s)) + "\n" for s in sentences)


def token_list(sentence):
    return {"tokens": [word for word, _ in sentence], "ner_tags": [tag for _, tag in sentence]}


def doccano(sentence):
    text, spans = text_of(sentence)
    return {"id": 1, "data": text, "label": [span[:3] for span in spans]}


def regions(sentence):
    return [
        {"start": start, "end": end, "text": words, "labels": [label]}
        for start, end, label, words in text_of(sentence)[1]
    ]


def task(sentence):
    result = [{"from_name": "ner", "to_name": "body", "value": v} for v in regions(sentence)]
    annotations = [{"result": [{"type": "relation"}, *result]}, {"was_cancelled": True}]
    return {"id": 3, "annotations": annotations, "data": {"id": "x", "body": text_of(sentence)[0]}}


def table(header, cells, **options):
    def write(sentences):
        out = io.StringIO()
        body = [row for n, sentence in enumerate(sentences, 1) for row in cells(n, sentence)]
        csv.writer(out, lineterminator="\n", **options).writerows([*header, *body])
        return out.getvalue()

    return write


def pubtator(sentences):
    lines = []
    for number, sentence in enumerate(sentences):
        text, spans = text_of(sentence)
        title, _, abstract = text.partition(" ")
        lines += [f"{number}|t|{title}", *[f"{number}|a|{abstract}"] * bool(abstract)]
        lines += [f"{number}\t{a}\t{b}\t{words}\t{label}\tD1" for a, b, label, words in spans]
        lines += [f"{number}\tCID\tD1\tD2", ""]
    return "\n".join(lines)


def webanno(sentences):
    layers = ["pos.POS|PosValue", "ner.type.NamedEntity|identifier|value"]
    lines = ["#FORMAT=WebAnno TSV 3.3", *(f"#T_SP=de.{layer}" for layer in layers)]
    lines += ["#T_RL=de.Link|kind", ""]
    for number, sentence in enumerate(sentences, 1):
        lines += ["", f"#Text={text_of(sentence)[0]}"]
        marks = {
            at: (f"[{100 * number + start}]" * (end - start > 1), label)
            for start, end, label in spans_of(sentence)
            for at in range(start, end)
        }
        for at, (word, _) in enumerate(sentence):
            link, label = marks.get(at, (None, None))
            values = f"*{link}\t{label}{link}" if label else "_\t_"
            word = word.replace("\\", "\\\\").replace("_", "\\_")
            lines.append(f"{number}-{at + 1}\t{at}-{at + 1}\t{word}\tX\t{values}\t_\t")
    return "\n".join(lines) + "\n"


def ontonotes(sentences):
    lines = ["#begin document (a/b); part 000"]
    for number, sentence in enumerate(sentences):
        marks = ["*"] * len(sentence)
        for start, end, label in spans_of(sentence):
            marks[end - 1] = "*)"
            marks[start] = f"({label}*" if end - start > 1 else f"({label})"
        for at, ((word, _), mark) in enumerate(zip(sentence, marks, strict=True)):
            lines.append(f"a/b  0 {at:3} {word} NN (TOP*) - - - - {mark} {'(V*) ' * number}-")
        lines.append("")
    return "\n".join([*lines, "#end document\n"])


def kaggle(number, sentence):
    return [[f"Sentence: {number}" * (at == 0), w, "X", t] for at, (w, t) in enumerate(sentence)]


COLUMNS = {
    "plain.conll": rows(lambda n, w, t: f"{w} {t}"),
    "aligned.conll": rows(lambda n, w, t: f" {w:9} X  {t} ", " \t\n"),
    "wide-mark.conll": rows(lambda n, w, t: f"{w} {t}", "-DOCSTART- -X- -X- O\n\n"),
    "bare-mark.conll": rows(lambda n, w, t: f"{w}\tX\t{t}", "-DOCSTART- (1 EU)\n"),
    "odd-mark.conll": rows(lambda n, w, t: f"{w} {t}", "-DOCSTART- -X-\n"),
    "header.tsv": rows(lambda n, w, t: f"{n}\t{w}\t{t}", top="id\ttoken\tner_tag\n"),
    "short-header.conll": rows(lambda n, w, t: f"{w} X {t}", top="word tag\n"),
    "tag-first.tsv": rows(lambda n, w, t: f"{t}\t{w}\t{n}", top="label\tword\tid\n"),
    "nested.tsv": rows(lambda n, w, t: f"{n}\t{w}\t{t}\tO"),
    "before-pos.conll": rows(lambda n, w, t: f"{w} {t} NN"),
    "chunks.conll": rows(lambda n, w, t: f"{w} NN I-NP {t}"),
    "suffixed.conll": rows(lambda n, w, t: f"{w} {suffixed(t)}"),
    "underscore.conll": rows(lambda n, w, t: f"{w} {t.replace('-', '_')}"),
}
LINES = {
    "comments.conll": rows(lambda n, w, t: f"{w} {t}", "# note\n#id=3\n# text = the letter O\n"),
    "universal.iob2": rows(lambda n, w, t: f"{n}\t{w}\t{t}\t-\t-", "# sent_id = 1\n"),
    "germeval.tsv": rows(lambda n, w, t: f"{n}\t{w}\t{t}\tO", "#\thttp://a.org\t[2009]\t-\n"),
    "plus.conllup": rows(
        lambda n, w, t: f"{n}\t{w}\t{t}\tX", top="# global.columns = ID FORM MY:NE UPOS\n"
    ),
    "misc.conllu": rows(lambda n, w, t: f"{n}\t{w}\t_\tX" + "\t_" * 5 + f"\tA=No name={t}"),
    "bare.conllu": rows(lambda n, w, t: f"{n}\t{w}\t_\tX" + "\t_" * 5 + f"\t{t}|A=No"),
    "quoted.tsv": rows(lambda n, w, t: '"{}"\t"{}"'.format(w.replace('"', '""'), t)),
    "webanno.tsv": webanno,
    "notes.v4_gold_conll": ontonotes,
    "slash.txt": lambda ss: "".join(" ".join(map("/".join, s)) + "\n" for s in ss),
    "spacy.iob": lambda ss: "".join(" ".join(map("|X|".join, s)) + "\n" for s in ss),
}
RECORDS = {
    "lists.jsonl": json_lines(token_list),
    "doccano.jsonl": json_lines(doccano),
    "tasks.jsonl": json_lines(task),
    "tasks.json": lambda ss: json.dumps(list(map(task, ss)), indent=1),
    "min.json": lambda ss: json.dumps([{"text": text_of(s)[0], "label": regions(s)} for s in ss]),
    "pubtator.txt": pubtator,
}
TABLES = {
    "kaggle.csv": table([["Sentence #", "Word", "POS", "Tag"]], kaggle),
    "ids.tsv": table(
        [["sentence_id", "words", "labels"]], lambda n, s: [[n, *p] for p in s], delimiter="\t"
    ),
    "gaps.csv": table([["Token", "Label"]], lambda n, s: [*s, ["", ""]], delimiter=";"),
    "titled.tsv": table([["Our data"], ["Word", "Tag"]], lambda n, s: s, delimiter="\t"),
    "no-header.csv": table([], lambda n, s: [*s, []]),
    "pandas.csv": table([["tokens", "ner_tags"]], lambda n, s: [token_list(s).values()]),
    "studio.csv": table(
        [["text", "label"]], lambda n, s: [[text_of(s)[0], json.dumps(regions(s))]]
    ),
}
FILES = COLUMNS | LINES | RECORDS | TABLES


def predicted(path, tags=None, **options):
    """Write predictions beside the file: these tags, or else B-X for every token."""
    out = path.with_name(f"out-{path.name}")
    options = TagOptions(**{"prefer": "spans"} | options)
    predict_file(
        path, options, out, lambda c: (tags or ["B-X"] * len(c.tokens), [0.5] * len(c.tokens))
    )
    return out

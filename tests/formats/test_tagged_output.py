"""What `predict` writes for tagged text, and what its readers do with any bytes."""

import csv
import json
import random
import re

import pytest
from formats.tagged_files import COLUMNS, FILES, LINES, RECORDS, SENTENCES, TABLES, predicted

from auction_core import DataError
from auction_core._formats.options import TagOptions
from auction_core._formats.text.schemes import to_spans
from auction_core._formats.text.tagged import read_tagged

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")

WORDS = [
    *[
        "a",
        "Zoë",
        "Zoë",
        "東",
        "😀",
        "1.10",
        "007",
        "NA",
        "null",
        "_",
        '"',
        "'",
        ",",
        ";",
        "#",
        "<b>",
        "a/b",
    ],
    "9" * 20,
]
PIECES = [*'\n\n\t\t  |/,;#*()[]_-\\"=0', "", "", "-DOCSTART-", "9" * 30, "null", "{}", "é", "\r"]
TAGS = [tag for sentence in SENTENCES for _, tag in sentence]


def random_sentences(seed):
    rng = random.Random(seed)
    more = [[(rng.choice(WORDS), rng.choice(["O", "O", "B-PER"])) for _ in range(6)] for _ in "abc"]
    return [*SENTENCES, *([("So", "O"), *sentence] for sentence in more)]


def conlleval_counts(text):
    """Read as the script does: rows equally wide, and gold and guess in the last two fields."""
    delimiter = "\t" if "\t" in text else " "
    rows = [line.split(delimiter) for line in text.splitlines()]
    assert len({len(row) for row in rows if row != [""]}) == 1
    pairs = [["O", "O"] if row[0] in ("", "-X-") else row[-2:] for row in rows]
    gold, guess = (
        set(to_spans([tag if "-" in tag else "O" for tag in side], [0], "iob2"))
        for side in zip(*pairs, strict=True)
    )
    return len(gold), len(guess), len(gold & guess)


@pytest.mark.parametrize(
    ("name", "output"),
    [*((name, "same") for name in [*COLUMNS, "slash.txt"]), *((n, "conlleval") for n in FILES)],
)
def test_conlleval_takes_the_output(write, name, output):
    path = write(name, FILES[name](SENTENCES))
    out = predicted(path, ["B-ORG", "O", *TAGS[2:]], output=output)
    assert conlleval_counts(out.read_text("utf-8")) == (6, 6, 5)


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and whole[key] == value for key, value in part.items())
    rest = iter(whole)
    return all(item in rest for item in part)


@pytest.mark.parametrize("name", FILES)
def test_the_users_own_cells_come_back(write, name):
    for seed in range(3):
        given = FILES[name](random_sentences(seed)).removeprefix("Our data\n")
        out = predicted(write(name, given)).read_text("utf-8")
        if name in TABLES:
            delimiter = re.search("[\t;,]", given)[0]
            before, after = (
                [row for row in csv.reader(text.splitlines(), delimiter=delimiter) if any(row)]
                for text in (given, out)
            )
            assert [row[: len(before[0])] for row in after[-len(before) :]] == before
        elif name == "pubtator.txt":
            texts = re.findall(r"\|t\|(.*)\n.*\|a\|(.*)", given)
            records = list(map(json.loads, out.splitlines()))
            assert [record["text"] for record in records] == list(map(" ".join, texts))
            assert sum(len(r["spans"] + r["relations"]) for r in records) == given.count("\tD1")
        elif name in RECORDS:
            before, after = (
                json.loads(text) if text[0] == "[" else list(map(json.loads, text.splitlines()))
                for text in (given, out)
            )
            assert all(map(holds, after, before)) and len(after) == len(before)
        else:
            kept = re.sub("-DOCSTART-.*", "", given).replace("name=", "input_name=")
            before, after = (re.split(r"[\s|/]+", text.strip()) for text in (kept, out))
            assert holds(after, before)


def test_json_numbers_keep_their_digits(write):
    line = '{"text": "Ann", "a": 1.10, "b": 12345678901234567.89, "c": 1e-400'
    assert predicted(write("a.jsonl", line + "}")).read_text().startswith(line)
    assert line in predicted(write("a.json", f"[{line}}}]")).read_text()


def damaged(text, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 1, 1, 9, 900]) :]
    return text


def read_or_refuse(path):
    """A fault inside a reader would reach the user as "cannot be read as"."""
    try:
        predicted(path)
        corpus = read_tagged(path, TagOptions(misaligned="expand"), labelled=True)
    except DataError as error:
        assert "cannot be read as" not in str(error), path.read_bytes()
    else:
        assert all(map(len, corpus)) and len(corpus.tags) == len(corpus.tokens)


@pytest.mark.parametrize("name", ["header.tsv", "tag-first.tsv", *LINES, *RECORDS, *TABLES])
def test_damage_gives_a_corpus_or_a_clear_error(write, name):
    rng, text = random.Random(name), FILES[name](SENTENCES)
    for _ in range(15):
        read_or_refuse(write(name, damaged(text, rng)))
    read_or_refuse(write(name, rng.randbytes(200)))


def test_damaged_brat(write):
    rng = random.Random(0)
    for _ in range(50):
        write("a.txt", damaged("Ann\nLee left Ulm .", rng))
        read_or_refuse(write("a.ann", damaged("T1\tPER 0 3;4 7\tAnn Lee\nT2\tLOC 13 16\tUlm", rng)))

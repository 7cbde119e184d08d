import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auction_core._formats.text.schemes import Span, detect_scheme, to_spans, to_tags

SPANS = [Span(0, 1, "PER"), Span(1, 4, "PER"), Span(5, 7, "A-B"), Span(7, 8, "PER")]
WRITTEN = {
    "iob1": "I-PER B-PER I-PER I-PER O I-A-B I-A-B I-PER",
    "iob2": "B-PER B-PER I-PER I-PER O B-A-B I-A-B B-PER",
    "iobes": "S-PER B-PER I-PER E-PER O B-A-B E-A-B S-PER",
    "bilou": "U-PER B-PER I-PER L-PER O B-A-B L-A-B U-PER",
}


# The prefixes of a span's first, inner and last token, and of a span of one token.
PREFIXES = {"io": "IIII", "iob1": "IIII", "iob2": "BIIB", "iobes": "BIES", "bilou": "BILU"}


def written(spans, length, scheme):
    tags, previous = ["O"] * length, None
    for start, end, label in spans:
        first, inner, last, single = PREFIXES[scheme]
        if scheme == "iob1" and previous == (start, label):
            first = single = "B"
        prefixes = single if end - start == 1 else first + inner * (end - start - 2) + last
        tags[start:end], previous = [f"{prefix}-{label}" for prefix in prefixes], (end, label)
    return tags


@pytest.mark.parametrize("scheme", WRITTEN)
def test_each_scheme_by_example(scheme):
    tags = WRITTEN[scheme].split()
    assert written(SPANS, 8, scheme) == tags
    assert detect_scheme(tags) == scheme
    assert to_spans(tags, [0]) == SPANS


@pytest.mark.parametrize(
    ("tags", "scheme", "spans"),
    [
        ("I-X B-X I-X", "iob1", [(0, 1, "X"), (1, 3, "X")]),
        ("I-X I-X O I-Y", "io", [(0, 2, "X"), (3, 4, "Y")]),
        ("PER PER O O LOC", "io", [(0, 2, "PER"), (4, 5, "LOC")]),
        ("B I O B", "iob2", [(0, 2, ""), (3, 4, "")]),
        ("N N O", "plain", [(0, 1, "N"), (1, 2, "N"), (2, 3, "O")]),
        ("S E S", "plain", [(0, 1, "S"), (1, 2, "E"), (2, 3, "S")]),
    ],
)
def test_detection(tags, scheme, spans):
    assert detect_scheme(tags.split()) == scheme
    assert to_spans(tags.split(), [0]) == spans


def test_a_span_stops_at_a_sentence():
    assert to_spans(["I-X"] * 3, [0, 2]) == [(0, 2, "X"), (2, 3, "X")]


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 4), st.sampled_from(["X", "B", "I-"]))))
def test_spans_survive_every_scheme_in_turn(steps):
    spans, end = [], 0
    for gap, length, label in steps:
        spans.append(Span(end + gap, end := end + gap + length, label))
    for scheme in WRITTEN:
        assert to_spans(written(spans, end + 1, scheme), [0]) == spans
    assert to_tags(spans, end) == written(spans, end, "iob2")
    merged = written(spans, end, "io")
    assert written(to_spans(merged, [0], "io"), end, "io") == merged


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(["O", *(f"{p}-{label}" for p in "BIES" for label in "XY")])))
def test_any_sequence_reads_as_a_regular_expression_does(tags):
    text = "".join(tag.ljust(3) for tag in tags)
    found = re.finditer(r"[SE]-(.)|[BI]-(.)(?:I-\2)*(?:E-\2)?", text)
    expected = [(m.start() // 3, m.end() // 3, m[1] or m[2]) for m in found]
    assert to_spans(tags, [0], "iobes") == expected

"""Tag schemes: between one tag for each token and labelled spans."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from auction_core._formats.options import Scheme

OUTSIDE = "O"

_ALLOWED = {"io": "I", "iob1": "BI", "iob2": "BI", "iobes": "BIMES", "bilou": "BILU"}
_PREFIXED = re.compile(r"([BIMESLU])(?:-(.+))?", re.DOTALL)
_MISSPELT = re.compile(r"[bi][-_].+|[BI][_.:].+|.+[-_][BI]|[BI]-|[o0]")


class Span(NamedTuple):
    """The tokens from `start` up to but not including `end`."""

    start: int
    end: int
    label: str


def _split(tag: str) -> tuple[str, str]:
    """A tag's prefix and label. The prefix is empty for a bare label, such as PER."""
    match = _PREFIXED.fullmatch(tag)
    return (match[1], match[2] or "") if match else ("", tag)


def detect_scheme(tags: Sequence[str], sentence_starts: Iterable[int] = ()) -> Scheme:
    """The scheme that most of the tags follow. `stray_tags` finds those that do not."""
    counts = Counter(tags)
    outside = counts.pop(OUTSIDE, 0)
    prefixes: Counter[str] = Counter()
    for tag, count in counts.items():
        prefixes[_split(tag)[0]] += count
    bare = prefixes.pop("", 0)
    if bare > prefixes.total():
        return "io" if outside >= max(counts.values()) else "plain"
    if not prefixes:
        return "iob2"
    if not (outside or prefixes["B"] or any("-" in tag for tag in counts)):
        return "plain"
    if ends := prefixes["E"] + prefixes["S"] + prefixes["L"] + prefixes["U"]:
        return "iobes" if 2 * (prefixes["E"] + prefixes["S"]) >= ends else "bilou"
    if not prefixes["B"]:
        return "io"
    # IOB2 opens every span with B, and IOB1 only one that touches another of its label.
    spans = to_spans(tags, sentence_starts, "iob2")
    return "iob2" if 2 * prefixes["B"] > len(spans) else "iob1"


def stray_tags(tags: Iterable[str], scheme: Scheme) -> set[str]:
    """The tags that `scheme` has no reading for, such as B_PER or a zero in place of O."""
    if scheme == "plain":
        return set()
    counts = Counter(tags)
    counts.pop(OUTSIDE, 0)
    bare = {tag for tag in counts if not _split(tag)[0]}
    if scheme == "io" and 2 * sum(counts[tag] for tag in bare) > counts.total():
        return {tag for tag in counts if _MISSPELT.fullmatch(tag) or tag[:2] in ("B-", "I-")}
    return bare | {tag for tag in counts if _split(tag)[0] not in _ALLOWED[scheme]}


def to_spans(
    tags: Sequence[str], sentence_starts: Iterable[int], scheme: Scheme | None = None
) -> list[Span]:
    """The spans of a flat list of tags, read as conlleval reads them.

    A span opens at B, S or U, at a change of label and at the start of a sentence, and closes after
    E, L, S or U. So every span scheme has the same reading. In `plain` each token is a span.
    """
    starts = set(map(int, sentence_starts))
    if (scheme or detect_scheme(tags, starts)) == "plain":
        return [Span(index, index + 1, tag) for index, tag in enumerate(tags)]
    parts = {tag: _split(tag) for tag in set(tags)}
    spans: list[Span] = []
    open_at = -1
    for index in [index for index, tag in enumerate(tags) if tag != OUTSIDE]:
        prefix, label = parts[tags[index]]
        opens = prefix in ("B", "S", "U") or index in starts
        if index == open_at and not opens and label == spans[-1].label:
            spans[-1] = Span(spans[-1].start, index + 1, label)
        else:
            spans.append(Span(index, index + 1, label))
        open_at = -1 if prefix in ("E", "L", "S", "U") else index + 1
    return spans


def to_tags(spans: Iterable[Span], length: int) -> list[str]:
    """The IOB2 tags of `length` tokens. The spans must not overlap."""
    tags = [OUTSIDE] * length
    for start, end, label in spans:
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return tags

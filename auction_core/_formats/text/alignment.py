"""Turns spans given in character offsets into spans of tokens."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from auction_core._formats.problems import quote
from auction_core._formats.text.schemes import Span

Offsets = tuple[int, int]


def utf16_offsets(text: str) -> list[int]:
    """The offset in UTF-16 units of each character, and of the end of the text."""
    return list(accumulate((2 if character > "\uffff" else 1 for character in text), initial=0))


def from_utf16(text: str, spans: list[Span]) -> list[Span]:
    """The same spans counted in characters. Offsets outside the text stay outside."""
    units = utf16_offsets(text)

    def convert(offset: int) -> int:
        return bisect_left(units, offset) if 0 <= offset <= units[-1] else offset

    return [Span(convert(start), convert(end), label) for start, end, label in spans]


def same_words(left: str, right: str) -> bool:
    """Whether two texts differ at most in white space, escapes of it, and the form of accents."""
    bare = ("".join(text.replace("\\n", "").split()) for text in (left, right))
    return len({unicodedata.normalize("NFC", text) for text in bare}) == 1


def as_counted(forms: Iterable[str], spans: list[dict[str, Any]]) -> str:
    """The form of a text in which the spans' offsets were counted. Copying can change line ends."""

    def misses(text: str) -> int:
        held = ((text[span["start"] : span["end"]], span["text"] or "") for span in spans)
        return sum(
            found.split() != given.split() or found != found.strip() for found, given in held
        )

    return min(forms, key=misses)


@dataclass
class Alignment:
    """Token spans that were kept or dropped, and why some were not taken as they stood.

    `flaws` can be settled by expanding or dropping. `errors` cannot.
    """

    kept: list[Span] = field(default_factory=list)
    dropped: list[Span] = field(default_factory=list)
    flaws: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def align(
    text: str,
    tokens: list[Offsets],
    spans: list[Span],
    *,
    expand: bool,
    broken: Container[Span] = (),
) -> Alignment:
    """Match character spans to tokens, ignoring white space at their edges.

    A span that cuts a token grows to whole tokens if `expand`, and is dropped otherwise; so does
    one that is `broken` by gaps. Of spans that overlap, the one that starts first is kept, or else
    the longer.
    """
    result = Alignment()
    starts, ends = [start for start, _ in tokens], [end for _, end in tokens]
    for start, end, label in sorted(set(spans), key=lambda s: (s.start, -s.end, s.label)):
        where = f"the {label} span {start}-{end}"
        if not (0 <= start < end <= len(text) and tokens):
            result.errors.append(f"{where} is empty or outside the text of {len(text)} characters")
            continue
        first, stop = bisect_right(ends, start), bisect_left(starts, end)
        flaw, keep = None, True
        if first >= stop:
            first = min(first, len(tokens) - 1)
            flaw, keep, stop = "holds no token", False, first + 1
        elif result.kept and first < result.kept[-1].end:
            flaw, keep = f"overlaps a {result.kept[-1].label} span", False
        elif Span(start, end, label) in broken:
            flaw, keep = "is in separate pieces", expand
        elif starts[first] < start or ends[stop - 1] > end:
            whole = _excerpt(text, starts[first], ends[stop - 1])
            flaw, keep = f"is off the token edges of {whole}", expand
        (result.kept if keep else result.dropped).append(Span(first, stop, label))
        if flaw:
            result.flaws.append(f"{where} {_excerpt(text, start, end)} {flaw}")
    return result


def _excerpt(text: str, start: int, end: int) -> str:
    return quote(text[start : min(end, start + 50)])

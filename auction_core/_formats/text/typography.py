"""Undoes what the layout of a page did to a text, and keeps the way back to its offsets.

Invisible characters go, a word that a line's end has hyphenated is put together again, and a tab or
a line break that parts two items becomes an empty line, at which a sentence ends.
"""

import re
from collections.abc import Container, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

Plain = tuple[str, Sequence[int]]
"""A text, and for each of its characters the offset in the text that it was made from."""
_Edit = tuple[int, int, str]

_NEWLINE = r"(?:\r\n|[\n\r\x85\u2028])"
_LINE = re.compile(r"[^\n\r\x85\u2028\u2029\f]+")
_LINE_END = re.compile(_NEWLINE)
_HYPHENATED = re.compile(
    rf"(?<=[^\W_])([-\u2010\u00ad])[ \t]*+{_NEWLINE}[ \t]*+(?=([^\W_]++))",
)
_TAB = re.compile(r"(?<=\S) *+\t[ \t]*+(?=\S)")
# The small words of names and addresses, as in "Bank of Norway" and "rue de la Paix".
_PARTICLES = re.compile(r"of|and|the|upon|d[aeiou]s?|de[lnr]|l[ae]s?|v[ao]n|am|rue|via|y|c/o")
_STOPS = tuple(".!?…\u3002")
_LONGEST_ITEM = 50
_FULL, _NARROWEST = 0.9, 20
_APART = "\n\n"


@cache
def _invisible() -> Any:
    """Joiners and variation selectors stay where they spell: in emoji, Persian and Indic words."""
    import regex

    spelling = r"[\u200c\u200d\ufe00-\ufe0f\U000e0020-\U000e01ef]"
    return regex.compile(
        rf"(?!(?<=[\p{{Lo}}\p{{M}}\p{{So}}\p{{Sk}}]{spelling}*){spelling})\p{{DI}}"
    )


def plain_text(text: str, endings: Container[str] = ()) -> Plain:
    """`endings` are words that end compounds, so that a hyphen before one is the word's own."""
    plain: Plain = text, range(len(text))
    if text.isprintable() and text.isascii():
        return plain
    if not text.isascii():
        plain = _edited(plain, _unseen(text))
    # The lines are judged while they still have the lengths that they had on the page.
    text = plain[0]
    joins = list(_rejoined(text, endings))
    ends = {end for _, end, _ in joins}
    breaks = [edit for edit in _item_breaks(text) if edit[1] not in ends]
    tabs = [(*match.span(), _APART) for match in _TAB.finditer(text)] if "\t" in text else []
    return _edited(plain, sorted([*joins, *breaks, *tabs]))


def _edited(plain: Plain, edits: list[_Edit]) -> Plain:
    if not edits:
        return plain
    (text, offsets), pieces, kept, at = plain, list[str](), list[int](), 0
    for start, end, new in edits:
        pieces += text[at:start], new
        kept += [*offsets[at:start], *[offsets[start]] * len(new)]
        at = end
    return "".join([*pieces, text[at:]]), [*kept, *offsets[at:]]


def _unseen(text: str) -> list[_Edit]:
    """A soft hyphen that ends a line is left for `_rejoined`."""
    found = (match.span() for match in _invisible().finditer(text))
    return [(start, end, "") for start, end in found if not _HYPHENATED.match(text, start)]


def _rejoined(text: str, endings: Container[str]) -> Iterator[_Edit]:
    """ "Bos-ton" loses its hyphen, while "Tay-Sachs", "ATM-linked" and "COVID-19" keep theirs."""
    for match in _HYPHENATED.finditer(text):
        before, (hyphen, after) = text[match.start() - 1], match.groups()
        alike = before.isalpha() and after[0].isalpha() and before.isupper() == after[0].isupper()
        goes = hyphen == "\u00ad" or (alike and after.lower() not in endings)
        yield match.start() + (not goes), match.end(), ""


def _item_breaks(text: str) -> Iterator[_Edit]:
    """The line breaks that part items, as in an address or after a heading."""
    block: list[tuple[int, int]] = []
    for match in _LINE.finditer(text):
        if not (line := match[0].strip()):
            continue
        if block and len(_LINE_END.findall(text, block[-1][1], match.start())) != 1:
            yield from _breaks_in(text, block)
            block = []
        start = match.end() - len(match[0].lstrip())
        block.append((start, start + len(line)))
    yield from _breaks_in(text, block)


def _breaks_in(text: str, block: list[tuple[int, int]]) -> Iterator[_Edit]:
    """In wrapped prose each line but the last is full: the next word would not have fitted."""
    if len(block) < 2:
        return
    lines, whole = [text[a:b] for a, b in block], text[block[0][0] : block[-1][1]]
    cased = whole != whole.lower() and whole != whole.upper()
    items = [_is_item(line, cased, whole.endswith(_STOPS)) for line in lines]
    width = max((len(line) for line, item in zip(lines, items, strict=True) if not item), default=0)
    short = [len(a) + 1 + len(b.split(None, 1)[0]) <= _FULL * width for a, b in pairwise(lines)]
    if width < _NARROWEST:  # Nobody wraps prose so, and "Best regards," sets no width.
        short = [was or (a and b) for was, (a, b) in zip(short, pairwise(items), strict=True)]
    for at, is_short in enumerate(short):
        opens_item = items[at + 1] and not lines[at + 1].endswith(_STOPS)
        if not is_short:
            parts = opens_item and at + 1 < len(short) and short[at + 1]
        elif items[at]:
            parts = items[at + 1] or (" " in lines[at] and not lines[at + 1][0].islower())
        else:
            parts = opens_item
        if parts:
            yield block[at][1], block[at + 1][0], _APART


def _is_item(line: str, cased: bool, ends_sentence: bool) -> bool:
    """Whether it reads as a name or a heading. Text in one case shows that only by its length."""
    if len(line) > _LONGEST_ITEM:
        return False
    if not cased:
        return not ends_sentence
    words = [word.strip(",;:.!?") for word in line.split()]
    small = [word for word in words if word.isalpha() and word.islower()]
    return all(map(_PARTICLES.fullmatch, small)) and words[-1] not in small

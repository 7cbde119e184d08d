"""Reads a column's distinct cells under each decimal mark or order of dates, and compares."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Any

from auction_core._formats.tables.cells import spells_missing
from auction_core._formats.tables.numerals import parse_number

Trials = dict[str, dict[str, Any]]
"""For each decimal mark or order of dates, the cells that it reads and their values."""

CODE = r"^(0\d{2,}|\d{17,})$"
_CHOICES = re.compile(r"[1-9]\d?(,[1-9]\d?)*")
_CODES = re.compile(r"(0|[1-9]\d{0,2})(,[1-9]\d{0,2})*")
_WHOLE, _PLAIN = re.compile(r"-?\d+"), re.compile(r"-?\d+(\.\d+)?")
_SAMPLE = 100
FEW_LEVELS = 25


def try_each(
    counts: Counter[str],
    parse: Callable[[str, str], Any],
    conventions: Collection[str],
    kind: str | None,
) -> Trials:
    """Read the distinct cells under each convention. A look at a few rules out ordinary text."""
    if kind is None:
        sample = counts.most_common(_SAMPLE)
        if not any(parse(cell, each) is not None for cell, _ in sample for each in conventions):
            return {}
    return {
        each: {cell: value for cell in counts if (value := parse(cell, each)) is not None}
        for each in conventions
    }


def best_of(trials: Mapping[str, dict[str, Any]]) -> tuple[str, str | None]:
    """The convention that reads the most, and a cell on which one as good disagrees with it."""
    best = max(trials, key=lambda convention: len(trials[convention]))
    values = trials[best]
    rivals = [other for other in trials.values() if other.keys() == values.keys()]
    doubts = (cell for other in rivals for cell in values if other[cell] != values[cell])
    return best, next(doubts, None)


def shows(mark: str, cells: list[Any]) -> bool:
    """Whether a column's texts are all numbers under this decimal mark, and not under the other."""
    texts = {cell.strip() for cell in cells if isinstance(cell, str)}
    if mark == "," and "," not in "".join(texts) and not any(t.count(".") > 1 for t in texts):
        return False
    texts = {text for text in texts if text and not spells_missing(text)}
    fit = [each for each in ".," if all(parse_number(text, each) is not None for text in texts)]
    return fit == [mark] and not are_choices(texts)


def without_mark(number: str) -> str:
    """Write 12.5 as 125e-1, so that a cell that was a number reads the same under either mark."""
    digits, _, power = number.lower().partition("e")
    whole, _, fraction = digits.partition(".")
    return f"{whole}{fraction}e{int(power or 0) - len(fraction)}" if fraction else number


def twins(levels: Collection[str]) -> list[str]:
    """The levels that differ from another only as a slip of typing would make them."""
    plain = {
        level: unicodedata.normalize("NFKC", level).casefold().replace("’", "'").removesuffix(".")
        for level in levels
        if len(level) > 1
    }
    counts = Counter(plain.values())
    return [level for level, key in plain.items() if counts[key] > 1]


def are_codes(cells: Collection[str]) -> bool:
    """Whether these are digits that a number would not keep: 00501, or a very long id."""
    return "".join(cells).isdecimal() and bool(re.search(CODE, "\n".join(cells), re.MULTILINE))


def are_labels(cells: Collection[str]) -> bool:
    """Whether the distinct texts of a frame are numerals that stand for things, as 4, 6 and 8 do.

    The frame had a type for numbers. But it has none for 12% or for 3.5 beside ?, and many
    different fractions are measurements.
    """
    filled = [cell for cell in cells if cell]
    plain = _WHOLE if len(filled) > FEW_LEVELS else _PLAIN
    return bool(filled) and all(map(plain.fullmatch, filled))


def are_choices(cells: Collection[str]) -> bool:
    """Whether 1, 3 and "1,3" look like the boxes ticked in a survey, and not like decimals."""
    if not all(map(_CODES.fullmatch, cells)):
        return False
    answers = [list(map(int, cell.split(","))) for cell in cells]
    several = [answer for answer in answers if len(answer) > 1]
    if not several or any(len(set(answer)) < len(answer) for answer in several):
        return False
    later = {box for answer in several for box in answer[1:]}
    alone = {answer[0] for answer in answers if len(answer) == 1}
    if not all(map(_CHOICES.fullmatch, cells)):  # 0,5 and 101,102 need more to speak for them.
        rising = all(answer == sorted(answer) for answer in several)
        return len(several) > 1 and rising and alone >= set().union(*several)
    if len(several) > 1 and all(answer == sorted(answer) for answer in several):
        return 2 * len(later & {answer[0] for answer in answers}) >= len(later)
    return len(later | alone) < 10 and later <= alone and (len(several) > 1 or len(alone) < 5)

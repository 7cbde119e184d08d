"""Tells a corpus file's format, and refuses what would spoil a dictionary if taken for text."""

import re
from pathlib import Path

from auction_core import DataError
from featurizers.dictionary import ngrams
from featurizers.dictionary.settings import Format

_TAGGED_SUFFIXES = frozenset([".conll", ".conllu", ".iob", ".bio", ".jsonl"])
_CONLLU_TABS = 9
_TEXT_FIELD = re.compile(r'(?:^|[\t,;|])[ "]*text[ "]*(?:$|[\t,;|])', re.IGNORECASE)
_VECTOR = re.compile(r"\S+(?: -?\d+\.\d+(?:e[-+]?\d+)?){4,} ?")


def detect(path: str, head: list[str]) -> Format:
    if _TAGGED_SUFFIXES.intersection(Path(path.lower()).suffixes):
        return "columns"
    filled = [line for line in head if line.strip()]
    if not filled:
        return "text"
    if _has_text_column(path, filled):
        return "table"
    has_breaks = "\n\n" in "\n".join(line.strip() for line in head).strip()
    # Single words with numbers, in sentences, are a column file whose tags are numbers.
    if ngrams.looks_like(filled) and (not has_breaks or any(" " in line for line in filled)):
        return "ngrams"
    if ngrams.looks_resaved(filled):
        raise DataError(
            f"{path} looks like n-gram counts with commas or semicolons; put a tab before each "
            "count, or give --format text"
        )
    is_conllu = any(line.count("\t") == _CONLLU_TABS for line in filled[:20])
    if is_conllu or filled[0].startswith("-DOCSTART-") or _looks_like_columns(filled, has_breaks):
        return "columns"
    _refuse_if_not_prose(path, filled)
    return "text"


def _has_text_column(path: str, lines: list[str]) -> bool:
    """Unless the name says that it is a table, the first line must be nothing like prose."""
    if _is_named_table(path):
        return any(map(_TEXT_FIELD.search, lines[:20]))
    return (
        " " not in lines[0] and len(lines[0]) > len("text") and bool(_TEXT_FIELD.search(lines[0]))
    )


def _is_named_table(path: str) -> bool:
    return not {".csv", ".tsv"}.isdisjoint(Path(path.lower()).suffixes)


def _refuse_if_not_prose(path: str, lines: list[str]) -> None:
    """A label beside each text would be counted as a word, and then leak into a fit."""
    if 2 * sum(bool(_VECTOR.fullmatch(line)) for line in lines) > len(lines):
        raise DataError(f"{path} holds word vectors, which serve as a dictionary as they are")
    tabbed = 2 * sum("\t" in line.strip() for line in lines) > len(lines)
    if tabbed or _is_named_table(path):
        raise DataError(
            f"{path} looks like a table; give it a header in which the texts' column is named "
            "text, or count all of it with --format text"
        )


def _looks_like_columns(lines: list[str], has_breaks: bool) -> bool:
    """Whether nearly all lines have the same few fields, the last drawn from a small set."""
    rows = [line.split("\t") if "\t" in line else line.split() for line in lines]
    width = sorted(map(len, rows))[len(rows) // 2]
    tags = [row[-1] for row in rows if len(row) == width]
    repetitive = 2 * len(set(tags)) <= len(tags) and set(tags) != {"."}
    tagged = "O" in tags or (has_breaks and repetitive)
    return 2 <= width <= 10 and len(tags) >= 0.95 * len(rows) and tagged

"""Finds the marked place in each row: by `tokens` and `index`, or by a mark in its `text`."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.tokenizer import Tokenizer
from auction_core._formats.problems import quote
from auction_core._formats.tables.cells import as_text
from auction_core._formats.tables.grid import name_key, object_array
from auction_core._formats.tables.reading import Columns
from auction_core._formats.text.splitting import Splitter
from auction_core._tasks.rows.texts import TEXT

TOKENS, INDEX = "tokens", "index"


class Mark(NamedTuple):
    """How a text shows its place. The pattern's one group is the token that stands there."""

    pattern: re.Pattern[str]
    description: str


WORD = Mark(re.compile(r"\[\[\s*([^\[\]\s][^\[\]]*)\]\]"), "word in double brackets, as [[line]]")


def marked(columns: Columns, mark: Mark, tokenizer: Tokenizer) -> Columns:
    """The columns with `tokens` and `index` checked, or made from `text`."""
    names = {name_key(name): name for name in columns}
    problems, lines = columns.grid.problems, columns.grid.lines
    if TOKENS in names and INDEX in names:
        given = zip(columns[names[TOKENS]].tolist(), columns[names[INDEX]].tolist(), strict=True)
        places = [_given(*pair) for pair in given]
    elif TEXT in names:
        splitter = Splitter(tokenizer)
        places = [_found(as_text(text), mark, splitter) for text in columns[names[TEXT]].tolist()]
    else:
        raise DataError(
            f"{problems.name} needs the columns {TOKENS} and {INDEX}, or a column {TEXT} with one "
            f"{mark.description} in each row"
        )
    for line, place in zip(lines, places, strict=True):
        if isinstance(place, str):
            problems.add(line, place)
    problems.raise_any()
    return _with(columns, names, places)


def _with(columns: Columns, names: Mapping[str, str], places: list[Any]) -> Columns:
    result = columns.without([names.get(TOKENS), names.get(INDEX)])
    result[TOKENS] = object_array([tokens for tokens, _ in places])
    result[INDEX] = np.array([index for _, index in places], float)
    return result


def _given(tokens: Any, index: Any) -> tuple[list[str], int] | str:
    """A place, or what is wrong with it. A flat file gives its tokens with spaces between."""
    tokens = list(map(as_text, tokens)) if isinstance(tokens, list) else as_text(tokens).split()
    if not (isinstance(index, float) and index.is_integer() and 0 <= index < len(tokens)):
        return f"the index {quote(as_text(index))} is none of {len(tokens)} tokens, counted from 0"
    return tokens, int(index)


def _found(text: str, mark: Mark, splitter: Splitter) -> tuple[list[str], int] | str:
    parts = mark.pattern.split(text)
    if len(parts) != 3:
        return f"the text needs one {mark.description}, and has {len(parts) // 2}"
    before = splitter.tokens(parts[0])
    return [*before, parts[1].strip(), *splitter.tokens(parts[2])], len(before)

"""Raw text as lines of tokens, and as examples with a blank where one of the choices stood."""

import os
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from auction_core._api.errors import AuctionWarning, DataError
from auction_core._api.tokenizer import Tokenizer
from auction_core._formats.opening import format_suffix, read_lines
from auction_core._formats.options import GridOptions
from auction_core._formats.tables.reading import SUFFIXES, find_column, read_table
from auction_core._formats.text.splitting import Splitter
from auction_core._model.next_word import NORMAL
from auction_core._tasks.rows.marks import INDEX, TOKENS, Mark
from auction_core._tasks.rows.readers import is_table
from auction_core._tasks.rows.texts import LABEL, TEXT

LINE = "line"
BLANK = Mark(re.compile(r"(?<!_)_{3,}+()"), "blank, written ___")


def is_raw(data: Any, options: GridOptions) -> bool:
    """Whether `data` is a file of bare lines, as against a table with a column of texts."""
    if not isinstance(data, str | os.PathLike) or Path(data).is_dir():
        return False
    return (options.format or SUFFIXES.get(format_suffix(data), "text")) == "text"


def token_lines(
    data: Any, options: GridOptions, tokenizer: Tokenizer, most: int | None = None
) -> list[list[str]]:
    """The tokens of each line or text, up to about `most` in all."""
    lines, count, split = [], 0, Splitter(tokenizer).tokens
    for text in _texts(data, options):
        if most is not None and count >= most:
            message = f"only the first {count:,} tokens are used; raise model.max_tokens for more"
            warnings.warn(message, AuctionWarning, stacklevel=2)
            break
        if tokens := split(text):
            lines.append(tokens)
            count += len(tokens)
    if not lines:
        raise DataError("the text has no words")
    return lines


def _texts(data: Any, options: GridOptions) -> Iterable[Any]:
    if is_raw(data, options):
        return read_lines(data, encoding=options.encoding)
    if isinstance(data, str | os.PathLike):
        data = read_table(data, options, kinds={TEXT: "text"})
    if is_table(data):
        return data[find_column(getattr(data, "columns", data), TEXT)]
    return data


def examples(lines: Sequence[list[str]], choices: Collection[str], reach: int) -> dict[str, list]:
    """A row for each occurrence of a choice: the tokens around it, its place, the word, and
    the number of its line."""
    rows, names = list(_examples(lines, choices, reach)), (TOKENS, INDEX, LABEL, LINE)
    return {name: [row[at] for row in rows] for at, name in enumerate(names)}


def _examples(
    lines: Sequence[list[str]], choices: Collection[str], reach: int
) -> Iterator[tuple[list[str], int, str, int]]:
    spellings = list({token for line in lines for token in line})
    pairs = zip(spellings, NORMAL.normalize(spellings), strict=True)
    wanted = {spelling: word for spelling, word in pairs if word in choices}
    for number, line in enumerate(lines):
        for at in [at for at, token in enumerate(line) if token in wanted]:
            before = line[max(at - reach, 0) : at]
            after = line[at + 1 : at + 1 + reach]
            yield [*before, "", *after], len(before), wanted[line[at]], number

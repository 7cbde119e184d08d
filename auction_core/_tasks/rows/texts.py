"""Which columns hold text, and its tokens."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.tokenizer import Tokenizer
from auction_core._formats.problems import quote_all
from auction_core._formats.tables.grid import name_key, object_array
from auction_core._formats.tables.reading import find_column
from auction_core._formats.text.splitting import Splitter

TEXT, LABEL = "text", "label"
_PROSE_TOKENS = 4
_SAMPLE_ROWS = 200


def tokenized(
    columns: Mapping[str, Any], names: Iterable[str], tokenizer: Tokenizer | None = None
) -> dict[str, Any]:
    """The columns, with lists of tokens in each of `names` that is among them."""
    split = Splitter(tokenizer).tokens
    lists = {n: object_array(list(map(split, columns[n].tolist()))) for n in names if n in columns}
    return {**columns, **lists}


def text_columns(columns: Mapping[str, Any], given: Sequence[str] | None) -> list[str]:
    """The given columns; or else `text` and any that hold prose; or else the wordiest."""
    if given:
        return [find_column(columns, name) for name in given]
    lengths = {
        name: _length(values)
        for name, values in columns.items()
        if values.dtype == object or name_key(name) == TEXT
    }
    if not lengths:
        raise DataError(
            f"none of the columns {quote_all(columns)} holds text; name one with "
            "--set data.text=COLUMN, or use the `table` preset"
        )
    names = [n for n, length in lengths.items() if length >= _PROSE_TOKENS or name_key(n) == TEXT]
    names = names or [max(lengths, key=lengths.__getitem__)]
    logging.getLogger("auction").info("text in %s", quote_all(names))
    return names


def _length(values: np.ndarray) -> float:
    """The mean number of words in the values that are present."""
    present = [value for value in values.tolist() if value]
    sample, split = present[:: len(present) // _SAMPLE_ROWS + 1], Splitter().tokens
    words = sum(token[:1].isalpha() for value in sample for token in split(value))
    return words / max(len(sample), 1)

"""The quick way through a CSV or TSV file in which each line is a row that needs no care.

Such lines are split in bulk, and written back as they are. The general reader first settles the
header and the delimiter, and at anything that it might treat specially this one gives up.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import BinaryIO

import numpy as np

from auction_core._formats import limits
from auction_core._formats.opening import open_binary
from auction_core._formats.source import DataFile
from auction_core._formats.tables.grid import CellGrid, object_array
from auction_core._formats.tables.headings import extent
from auction_core._formats.tables.numerals import is_number
from auction_core._formats.tables.sheets import is_total
from auction_core._formats.tables.spelling import FORMULA

_BLOCK_BYTES = 1 << 20
_NEWLINE, _QUOTE, _MINUS = b'\n"-'
_ALPHANUMERIC = np.array([bytes([code]).isalnum() for code in range(256)])


class NotPlain(Exception):
    """The file needs the general reader after all."""


@dataclass(frozen=True)
class Lines:
    """A Grid's origin: its rows, just as the writer would spell them."""

    texts: list[str]


def may_be_plain(source: DataFile, first: CellGrid) -> bool:
    """From the first part that the general reader gave."""
    unbroken = bool(first.lines) and first.lines[-1] - first.lines[0] == len(first.lines) - 1
    named = len(first.titles) == len(first.cells) > 1 and "row names" not in first.detected
    whole = list(first.positions.values()) == list(range(len(first.cells)))
    simple = first.delimiter in tuple(",;|\t") and source.encoding == "utf-8"
    return unbroken and named and whole and simple and not source.problems


def plain_parts(source: DataFile, first: CellGrid) -> Iterator[CellGrid]:
    """The file from the first row of `first`. Raises NotPlain."""
    line, delimiter, width = first.lines[0], str(first.delimiter), len(first.cells)
    header = delimiter.join(first.titles.values())
    quoted = delimiter != "\t" and source.options.quoting is not False
    for block in _blocks(source, skip=line - 1):
        if b'"' in block:
            block = _unquoted(block, ord(delimiter), width, allowed=quoted)
        try:
            text = block[:-1].decode()
        except UnicodeError:
            raise NotPlain from None
        lines, cells = (
            text.split("\n"),
            object_array(text.replace("\n", delimiter).split(delimiter)),
        )
        _check_cells(block, ord(delimiter), width, cells)
        if "\ufeff" in text or header in lines or is_total(cells[-width]):
            raise NotPlain
        columns = {name: cells[at::width] for name, at in first.positions.items()}
        numbers = range(line, line := line + len(lines))
        yield replace(first, cells=columns, lines=numbers, origin=Lines(lines))


def _blocks(source: DataFile, skip: int) -> Iterator[bytes]:
    """Whole lines, each ended by a line feed."""
    most = min(limits.LINE_CHARACTERS, _BLOCK_BYTES)
    with open_binary(source.path) as stream:
        for _ in range(skip):
            _with_line_feeds(_rest_of_line(stream, most))
        while block := stream.read(most // 2):
            block = _with_line_feeds(block + _rest_of_line(stream, most // 2))
            yield block if block.endswith(b"\n") else block + b"\n"


def _rest_of_line(stream: BinaryIO, most: int) -> bytes:
    if len(rest := stream.readline(most)) == most:
        raise NotPlain
    return rest


def _with_line_feeds(block: bytes) -> bytes:
    block = block.replace(b"\r\n", b"\n") if b"\r" in block else block
    if b"\r" in block or b"\0" in block:
        raise NotPlain
    return block


def _fields(block: bytes, delimiter: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each field starts and ends, if every line has `width` of them."""
    codes = np.frombuffer(block, np.uint8)
    breaks = codes == _NEWLINE
    ends = np.flatnonzero(breaks | (codes == delimiter))
    if len(ends) != width * np.count_nonzero(breaks) or not breaks[ends[width - 1 :: width]].all():
        raise NotPlain
    return np.append(0, ends[:-1] + 1), ends


def _unquoted(block: bytes, delimiter: int, width: int, *, allowed: bool) -> bytes:
    """Without its quotes, if each pair only wraps a field that has no need of them."""
    codes, (starts, ends) = np.frombuffer(block, np.uint8), _fields(block, delimiter, width)
    wrapped = (codes[starts] == _QUOTE) & (codes[ends - 1] == _QUOTE) & (ends - starts > 1)
    if not allowed or 2 * np.count_nonzero(wrapped) != block.count(b'"'):
        raise NotPlain
    return block.replace(b'"', b"")


def _check_cells(block: bytes, delimiter: int, width: int, cells: np.ndarray) -> None:
    """No row may be blank, and no cell may be one that a spreadsheet would run."""
    starts, ends = _fields(block, delimiter, width)
    heads = np.frombuffer(block, np.uint8)[starts]
    before, after = _fields(block.translate(None, b"0123456789."), delimiter, width)
    harmless = _ALPHANUMERIC[heads] | ((heads == _MINUS) & (after - before == 1))
    doubtful = cells.reshape(-1, width)[~harmless.reshape(-1, width).any(axis=1)]
    others = set(cells[~harmless & (ends > starts)].tolist())
    if not all(map(extent, doubtful.tolist())):
        raise NotPlain
    if any(FORMULA.match(cell) and not is_number(cell) for cell in others):
        raise NotPlain

"""CSV and TSV as batches of Arrow strings, and plain text with a document on each line.

The header is found in the first block of lines. pyarrow then parses one block after another, on
the calling thread, so that a fork can read too.
"""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from auction_core._formats import limits
from auction_core._formats.opening import count_lines
from auction_core._formats.options import delimiter_name
from auction_core._formats.source import DataFile
from auction_core._formats.tables import grid as grids
from auction_core._formats.tables.delimiters import EXCEL_HINT, detect_delimiter, is_prose
from auction_core._formats.tables.grid import CellGrid, object_array
from auction_core._formats.tables.headings import Row
from auction_core._formats.tables.quotes import LINE, RowBlocks
from auction_core._formats.tables.sheets import Layout, find_layout
from auction_core._formats.tables.spelling import GUARD, unguarded
from auction_core._formats.tables.totals import without_totals
from auction_core._lazy import pa, pc

_CELL_CHARACTERS = 4
_LEAST_ROWS = 1_000
"""Each batch costs a call for each column, so those of a wide table hold more cells."""
_STAND_IN = "\x1f"
"""For a delimiter outside ASCII, which pyarrow does not take."""


def read_delimited(source: DataFile, format: str | None) -> CellGrid:
    """The whole table. `format` is None if nothing names it."""
    grid = grids.joined(list(_batches(source, format, grids.BATCH_CELLS)))
    return without_totals(grid, [grid], source.options)


def stream_delimited(source: DataFile, format: str | None, cells: int) -> Iterator[CellGrid]:
    """The table of a file that can be read twice, in batches of about this many cells."""
    batches = _batches(source, format, cells)
    last = next(batches)
    for batch in batches:
        if len(batch.lines):
            yield last
            last = batch
    again = _batches(DataFile(source.path, source.options, source.expected), format, cells)
    yield without_totals(last, again, source.options)


def _batches(source: DataFile, format: str | None, cells: int) -> Iterator[CellGrid]:
    # The csv module has one limit for the process, and its default is less than a long document.
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    options, problems, head = source.options, source.problems, source.head()
    delimiter = options.delimiter or detect_delimiter(head, format, source.expected)
    if format == "text" or (format is None and is_prose(head, delimiter, source.expected)):
        numbered = {number: line for number, line in enumerate(source.lines(), 1) if line.strip()}
        texts, detected = object_array([*numbered.values()]), {"encoding": source.encoding}
        yield CellGrid("text", {"text": texts}, list(numbered), problems, detected=detected)
        return
    # A single column has no delimiter, and its texts may hold commas.
    mark, text = delimiter or "\t", source.blocks()
    if head and EXCEL_HINT.fullmatch(head[0]):
        text = chain([next(text).removeprefix(head[0])], text)
    width = max((line.count(mark) for line in head[:3]), default=0)
    size = _CELL_CHARACTERS * max(cells, _LEAST_ROWS * width)
    blocks, line, layout = RowBlocks(source, text, mark), 1, None
    while (block := blocks.take(size, line)) or not layout:
        after, quoted = line + count_lines(block), bool(blocks.enclose) and '"' in block
        if not layout:
            layout = _layout(source, format, delimiter, _split(block, mark, quoted))
            line = layout.start or after
            block = block[sum(len(each[0]) for each in islice(LINE.finditer(block), line - 1)) :]
        grid = _parsed(block, range(line, line := after), layout, mark, quoted)
        grid.delimiter = delimiter
        grid.detected |= source.detected
        yield grid


def _split(text: str, mark: str, quoted: bool) -> Iterator[Row]:
    """For rows of any width, which pyarrow does not take: titles, and those that it turns down."""
    lines, line = (each[0] for each in LINE.finditer(text)), 1
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    for cells in (reader := csv.reader(lines, delimiter=mark, quoting=quoting)):
        yield line, list(map(unguarded, cells))
        line = reader.line_num + 1


def _layout(
    source: DataFile, format: str | None, delimiter: str | None, rows: Iterator[Row]
) -> Layout:
    format = "tsv" if delimiter == "\t" or (format == "tsv" and not delimiter) else "csv"
    # Between commas, a field too many may be a decimal or a text that should have been quoted.
    like_r = delimiter != "," or all(line.startswith('"') for line in source.head()[:3])
    layout = find_layout(format, rows, source.problems, source.options.header, row_names=like_r)
    layout.detected["delimiter"] = delimiter_name(delimiter or "none")
    layout.detected["encoding"] = source.encoding
    return layout


def _parsed(block: str, lines: range, layout: Layout, mark: str, quoted: bool) -> CellGrid:
    """The rows of the block that lies on these lines."""
    odd: dict[int, str] = {}
    table = _arrow_table(block, len(layout.titles), mark, quoted, odd)
    starts, regular = _starts(table, odd, lines), np.ones(len(table) + len(odd), bool)
    regular[list(odd)] = False
    places = starts[regular]
    texts = zip(starts[~regular].tolist(), odd.values(), strict=True)
    ragged = (
        (line, cells) for line, text in texts for _, cells in _split(text + "\n", mark, quoted)
    )
    if fitted := dict(layout.fitted(ragged)):
        more = pa.table(list(zip(*fitted.values(), strict=True)), schema=table.schema)
        order = np.argsort(places := np.append(places, list(fitted)))
        table, places = pa.concat_tables([table, more]).take(order), places[order]
    columns = [column.combine_chunks() for column in table.columns]
    if "'" in block and GUARD.search(block):
        columns = [pa.array(map(unguarded, column.tolist()), column.type) for column in columns]
    if not mark.isascii():
        columns = [pc.replace_substring(column, _STAND_IN, mark) for column in columns]
    idle = _rows_of(columns, [""] * len(columns))
    if len(columns) > 1:  # Files joined with `cat` repeat their header.
        idle = np.union1d(idle, _rows_of(columns, layout.titles))
    if len(idle):
        kept = np.delete(np.arange(len(places)), idle)
        columns, places = [column.take(kept) for column in columns], places[kept]
    return layout.grid(places.tolist(), columns)


def _arrow_table(block: str, width: int, mark: str, quoted: bool, odd: dict[int, str]) -> Any:
    """A row of another width goes into `odd`, under its place among the rows."""
    import pyarrow.csv

    def set_aside(row: Any) -> str:
        odd[row.number - 1] = row.text.replace(delimiter, mark)
        return "skip"

    delimiter = mark if mark.isascii() else _STAND_IN
    data = block.replace(mark, delimiter).encode(errors="replace")
    schema = pa.schema([(str(at), pa.large_string()) for at in range(width)])
    if not data:
        return schema.empty_table()
    return pyarrow.csv.read_csv(
        pa.py_buffer(data),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data), column_names=schema.names),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            quote_char=quoted and '"',
            newlines_in_values=quoted,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(check_utf8=False, column_types=schema),
    )


def _starts(table: Any, odd: dict[int, str], lines: range) -> np.ndarray:
    """The line on which each row starts, counting the odd ones."""
    heights = np.ones(len(table) + len(odd), int)
    if len(heights) < len(lines):
        heights[list(odd)] += np.array(list(map(count_lines, odd.values())), int)
        breaks = (pc.count_substring_regex(cells, r"\r\n?|\n") for cells in table.columns)
        heights[np.delete(np.arange(len(heights)), list(odd))] += sum(map(np.asarray, breaks))
    return lines.start + np.cumsum(heights) - heights


def _rows_of(columns: Sequence[Any], cells: Sequence[str]) -> np.ndarray:
    """The rows that hold just these cells, but for spaces around them."""
    rows = np.arange(len(columns[0]))
    for column, cell in zip(columns, cells, strict=True):
        rows = rows[np.asarray(pc.equal(pc.utf8_trim_whitespace(column.take(rows)), cell.strip()))]
        if not len(rows):
            break
    return rows

"""Tagged text in any table: a token in each row as on Kaggle, or a record as on Hugging Face."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._formats.jsonlines import parse_json
from auction_core._formats.opening import PathLike
from auction_core._formats.tables import studio
from auction_core._formats.tables.cells import as_text
from auction_core._formats.tables.grid import CellGrid, name_key
from auction_core._formats.tables.reading import convert_as_learnt, read_grid
from auction_core._formats.tables.writing import write_table
from auction_core._formats.text import layout
from auction_core._formats.text.annotations import RecordParser
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.passages import PassageOrigin
from auction_core._formats.text.records import SPAN_KEYS, TAG_KEYS, TEXT_KEYS, TOKEN_KEYS
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.token_rows import read_token_rows

_KNOWN_KEYS = {name_key(key): key for key in ("text", *TOKEN_KEYS, *TAG_KEYS, *SPAN_KEYS)}
_KNOWN_KEYS |= {name_key(key): key for key in studio.BOOKKEEPING} | {"tag": "tags"}
_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++"""
_NUMPY = re.compile(rf"\[(?:\s*+(?:{_ITEM}))++\]")


def read_table_texts(source: TaggedFile) -> Iterator[Corpus]:
    grid, source.size = read_grid(source), None
    source.detected |= {"format": grid.format, **grid.detected}
    source.problems = grid.problems
    cells = {name: column.tolist() for name, column in grid.cells.items()}
    records: dict[str, list[Any]] = {}
    for name, values in cells.items():  # `predict` adds entities_ after a table's own entities.
        records.setdefault(_KNOWN_KEYS.get(name_key(name), name), values)
    others = [name for name in cells if name_key(name) in TEXT_KEYS]
    if others and not layout.named("word", [*cells]):
        records.setdefault("text", cells[others[0]])
    has_lists = any(
        isinstance(_parsed(v), list) for k in TOKEN_KEYS for v in records.get(k, [])[:9]
    )
    texts = [as_text(text).strip() for text in records.get("text", [])[:200]]
    if has_lists or (texts and not layout.named("word", [*cells]) and _are_texts(texts, records)):
        yield from _records(records, grid, source)
    elif len(grid.lines):
        columns = {name: list(map(as_text, cells[name])) for name in cells}
        corpus, rows = read_token_rows(columns, np.array(grid.lines), source)
        yield replace(corpus, _origin=TableOrigin(grid, source, None, rows))


def _are_texts(texts: list[str], records: dict[str, list[Any]]) -> bool:
    return len(records) == 1 or 10 * sum(" " in text for text in texts) > len(texts)


def _records(columns: dict[str, list[Any]], grid: CellGrid, source: TaggedFile) -> Iterator[Corpus]:
    values = {
        key: list(map(as_text if key == "text" else _parsed, column))
        for key, column in columns.items()
    }
    rows = (dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True))
    names = class_labels(grid.origin.schema) if grid.format == "parquet" else {}
    numbered = zip(grid.lines, map(_with_tokens, rows), strict=True)
    for corpus in RecordParser(source, names).chunks(numbered):
        yield replace(corpus, _origin=TableOrigin(grid, source, corpus._origin))


def _with_tokens(record: dict[str, Any]) -> dict[str, Any]:
    """A text with a tag for each of its words, in a list or between spaces, is a token list."""
    words = record.get("text", "").split()
    for key in () if any(key in record for key in TOKEN_KEYS) else TAG_KEYS:
        tags = record[key].split() if isinstance(record.get(key), str) else record.get(key)
        if not isinstance(tags, list) or len(tags) < min(len(words), 2):
            continue  # One label for several words is the text's class.
        if tags and all(isinstance(tag, str) for tag in tags):
            return record | {"tokens": words, key: tags}
    return record


def _parsed(cell: Any) -> Any:
    """A list, from the JSON of Label Studio's CSV, or as Python or NumPy prints one."""
    if isinstance(cell, np.ndarray):
        return cell.tolist()
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        cell = cell.strip()
        with suppress(ValueError):
            return parse_json(cell)
        if _NUMPY.fullmatch(cell):
            cell = f"[{','.join(re.findall(_ITEM, cell))}]"
        # Python would join strings that have no comma between, but not write them back alike.
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if repr(value := ast.literal_eval(cell)).replace(" ", "") == cell.replace(" ", ""):
                return value
    return cell


def class_labels(schema: Any) -> dict[str, list[str]]:
    """The names of numbered tags, which the datasets library keeps in a Parquet file's metadata."""
    found = {}
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        metadata = parse_json(schema.metadata[b"huggingface"].decode())
        for key, feature in metadata["info"]["features"].items():
            match feature:
                case {"feature": {"names": list(names)}} | [{"names": list(names)}]:
                    found[_KNOWN_KEYS.get(name_key(key), key)] = list(map(str, names))
    return found


@dataclass(frozen=True)
class TableOrigin:
    """The table comes back with a new column. Either `records` or the `rows` of tokens is given."""

    grid: CellGrid
    source: TaggedFile
    records: Any
    rows: Sequence[int] | np.ndarray = ()

    @property
    def passages(self) -> Any:
        return self.records and self.records.passages

    def render(
        self, corpus: Corpus, tags: Sequence[str], probabilities: Sequence[float] | None
    ) -> str:
        raise DataError(f"{self.source.name} is a table, so its predictions need a file")

    def save(
        self,
        corpus: Corpus,
        tags: Sequence[str],
        probabilities: Sequence[float] | None,
        path: PathLike,
    ) -> None:
        grid, added = self.grid, {}
        if isinstance(self.records, PassageOrigin):
            pairs = [
                record.popitem() for record in self.records.records(corpus, tags, probabilities)
            ]
            added = {pairs[0][0]: [value for _, value in pairs]}
            grid = replace(grid, format="jsonl") if path == "-" else grid  # Cells hold no lists.
        else:
            if len(corpus) > 1 and not layout.named(
                "sentence", [*grid.cells]
            ):  # Empty rows are not written back.
                ids = np.searchsorted(corpus.sentence_starts, range(len(tags)), "right")
                added["sentence"] = self._placed(ids.tolist())
            added[layout.PREDICTED] = self._placed(tags)
        write_table(convert_as_learnt(grid, self.source.options, {}, ()), added, path)

    def _placed(self, values: Sequence[Any]) -> list[Any]:
        placed = dict(zip(map(int, self.rows), values, strict=True))
        return [placed.get(row) for row in range(len(self.grid.lines))]

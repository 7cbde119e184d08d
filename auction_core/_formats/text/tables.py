"""Tagged text in any table: a token in each row as on Kaggle, or a record as on Hugging Face."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.forks import with_polars
from auction_core._formats.jsonlines import parse_json
from auction_core._formats.opening import PathLike
from auction_core._formats.problems import quote_all
from auction_core._formats.tables.cells import as_text
from auction_core._formats.tables.grid import Grid, name_key
from auction_core._formats.tables.parquet import Stored
from auction_core._formats.tables.reading import convert_as_learnt, find_column, read_grid
from auction_core._formats.tables.writing import write_table
from auction_core._formats.text import layout
from auction_core._formats.text.annotations import RecordParser
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.lines import DOCUMENT_MARK
from auction_core._formats.text.passages import PassageOrigin
from auction_core._formats.text.records import SPAN_KEYS, TAG_KEYS, TOKEN_KEYS
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.spellings import span_labels

_KNOWN_KEYS = {name_key(key): key for key in ("text", *TOKEN_KEYS, *TAG_KEYS, *SPAN_KEYS)}


def read_table_texts(source: TaggedFile) -> Iterator[Corpus]:
    grid, source.size = read_grid(source), None
    source.detected |= {"format": grid.format, **grid.detected}
    source.problems = grid.problems
    cells = {name: column.tolist() for name, column in grid.cells.items()}
    records = {_KNOWN_KEYS.get(name_key(name), name): values for name, values in cells.items()}
    has_lists = any(
        isinstance(_parsed(v), list) for k in TOKEN_KEYS for v in records.get(k, [])[:9]
    )
    texts = [as_text(text).strip() for text in records.get("text", [])[:200]]
    if has_lists or (texts and not layout.named("word", [*cells]) and _are_texts(texts, records)):
        yield from _records(records, grid, source)
    elif len(grid.lines):
        yield _tokens({name: list(map(as_text, cells[name])) for name in cells}, grid, source)


def _are_texts(texts: list[str], records: dict[str, list[Any]]) -> bool:
    return len(records) == 1 or 10 * sum(" " in text for text in texts) > len(texts)


def _records(columns: dict[str, list[Any]], grid: Grid, source: TaggedFile) -> Iterator[Corpus]:
    values = {
        key: list(map(as_text if key == "text" else _parsed, column))
        for key, column in columns.items()
    }
    rows = (dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True))
    names = class_labels(grid.origin) if isinstance(grid.origin, Stored) else {}
    for corpus in RecordParser(source, names).chunks(zip(grid.lines, rows, strict=True)):
        yield replace(corpus, _origin=TableOrigin(grid, source, corpus._origin))


def _parsed(cell: Any) -> Any:
    """A list, from the JSON of Label Studio's CSV or from what pandas writes for one."""
    if isinstance(cell, np.ndarray):
        return cell.tolist()
    if isinstance(cell, str) and cell.startswith("["):
        with suppress(ValueError):
            return parse_json(cell)
        # NumPy's ['a' 'b'] would be taken for one joined string, but it is not written back alike.
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if repr(value := ast.literal_eval(cell)).replace(" ", "") == cell.replace(" ", ""):
                return value
    return cell


def class_labels(stored: Stored) -> dict[str, list[str]]:
    """The names of numbered tags, which the datasets library keeps in a Parquet file's metadata."""
    import polars as pl

    found = {}
    with suppress(KeyError, TypeError, ValueError, AttributeError, pl.exceptions.PolarsError):
        features = parse_json(with_polars(Stored.metadata, stored)["huggingface"])["info"][
            "features"
        ]
        for key, feature in features.items():
            match feature:
                case {"feature": {"names": list(names)}} | [{"names": list(names)}]:
                    found[_KNOWN_KEYS.get(name_key(key), key)] = list(map(str, names))
    return found


def _tokens(columns: dict[str, list[str]], grid: Grid, source: TaggedFile) -> Corpus:
    """A sentence starts where its id changes, and else after an empty row."""
    names, options = list(columns), source.options
    columns = {name: [cell.strip() or cell for cell in columns[name]] for name in names}
    sentence, document = (layout.named(role, names)[:1] for role in ("sentence", "document"))
    word = _word(columns, source)
    source.note("words", f"column {word}")
    lines = np.array(grid.lines)
    is_mark = np.array([cell.startswith(DOCUMENT_MARK) for cell in columns[word]])
    # Some exports part sentences with a row that has a number and nothing else.
    content = zip(*(columns[name] for name in names[names.index(word) :]), strict=True)
    rows = np.flatnonzero(np.array([any(cells) for cells in content]) & ~is_mark)
    documents = _run_ids(columns[document[0]]) if document else is_mark.cumsum()
    sentences = _run_ids(columns[sentence[0]])[rows] if sentence else lines[rows] - range(len(rows))
    opens_document = np.diff(documents[rows], prepend=-1) != 0
    starts = np.flatnonzero(opens_document | (np.diff(sentences, prepend=-1) != 0))
    kept = {name: [cells[row] for row in rows.tolist()] for name, cells in columns.items()}
    if len(starts) == 1 and not sentence and names[0] != word:
        starts = layout.numbered_starts(kept[names[0]])
    tokens = kept.pop(word)
    for row in (rows[at] for at, token in enumerate(tokens) if not token):
        source.problem(int(lines[row]), f"there is no token under {word}")
    others = {name: kept[name] for name in kept if name not in (*sentence, *document)}
    label = None if source.labelled is False else _label(others, names, source)
    tags = kept.pop(label) if label else None
    if tags and "O" not in tags and span_labels(tags):
        tags = [tag or "-" for tag in tags]  # Whoever leaves out every O means it.
    corpus = Corpus(
        tokens=tokens,
        sentence_starts=starts,
        document_starts=np.flatnonzero(opens_document) if document or is_mark.any() else None,
        tags=tags,
        scheme=options.scheme,
        columns=kept,
        _origin=TableOrigin(grid, source, None, rows, numbered=bool(sentence)),
    )
    return source.checked(corpus, lambda token: lines[rows[token]])


def _word(columns: dict[str, list[str]], source: TaggedFile) -> str:
    names, number = list(columns), source.options.word
    if number and number > len(names):
        raise DataError(f"{source.name} has no column {number} for data.word")
    if number:
        return names[number - 1]
    if found := layout.named("word", names) or [name for name in names if name_key(name) == "text"]:
        return found[0]
    if names[0] == "column_1":  # The file has no header.
        return layout.word_column(columns, np.zeros(1, np.int64))
    raise DataError(
        f"{source.name} has no column of words, tokens or texts among {quote_all(names)}; "
        "give the number of the one with the words, as in --set data.word=2"
    )


def _label(columns: dict[str, list[str]], names: list[str], source: TaggedFile) -> str | None:
    options = source.options
    own = {name: cells for name, cells in columns.items() if not name.startswith(layout.PREDICTED)}
    if options.label:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        label = find_column(columns, numbered.get(options.label, options.label), source=source.name)
    elif own:
        tagged = {name: own[name] for name in layout.named("tag", list(own))}
        label = layout.tag_column(tagged or own, options.prefer, source.warn)
    elif source.labelled:
        raise DataError(f"{source.name} has no column of tags among {quote_all(names)}")
    else:
        return None
    source.note("tags", f"column {label}")
    return label


def _run_ids(cells: list[str]) -> np.ndarray:
    """An id may be given only in its first row."""
    filled = np.maximum.accumulate([row * bool(cell) for row, cell in enumerate(cells)])
    ids = np.array(cells, object)[filled]
    return np.append(0, np.cumsum(ids[1:] != ids[:-1]))


@dataclass(frozen=True)
class TableOrigin:
    """The table comes back with a new column. Either `records` or the `rows` of tokens is given."""

    grid: Grid
    source: TaggedFile
    records: Any
    rows: Sequence[int] | np.ndarray = ()
    numbered: bool = True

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
            if not self.numbered and len(corpus) > 1:  # Empty rows are not written back.
                ids = np.searchsorted(corpus.sentence_starts, range(len(tags)), "right")
                added["sentence"] = self._placed(ids.tolist())
            added[layout.PREDICTED] = self._placed(tags)
        write_table(convert_as_learnt(grid, self.source.options, {}), added, path)

    def _placed(self, values: Sequence[Any]) -> list[Any]:
        placed = dict(zip(map(int, self.rows), values, strict=True))
        return [placed.get(row) for row in range(len(self.grid.lines))]

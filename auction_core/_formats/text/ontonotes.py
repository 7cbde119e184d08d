"""OntoNotes as the CoNLL-2012 task gives it: entities in brackets, and rows of any width."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.reader import Reader
from auction_core._formats.problems import quote
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.lines import ColumnOrigin, document_starts, line_chunks
from auction_core._formats.text.schemes import OUTSIDE
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.spellings import respelt

_WORD, _PART_OF_SPEECH, _ENTITY = 4, 5, 11


class Ontonotes(Reader):
    """OntoNotes in the layout of CoNLL-2012, with entities in brackets."""

    kind = "ontonotes"
    suffixes: ClassVar[tuple[str, ...]] = (".gold_conll", ".v4_gold_conll", ".v4_auto_conll")

    def recognizes(self, source: Any) -> bool:
        rows = source.first_lines()
        return len(rows) > 1 and _is_mark(rows[0]) and len(rows[1].split()) >= _ENTITY

    def texts(self, source: Any) -> Iterator[Any]:
        for chunk in line_chunks(source.lines(), source.size, _is_mark):
            yield _parse(source, *chunk)


def _is_mark(line: str) -> bool:
    return line.startswith("#begin document")


def _parse(source: TaggedFile, first: int, lines: list[str], marked: bool) -> Corpus:
    lines = [line.strip(" \t") for line in lines]
    found = {}
    for row, line in enumerate(lines):
        if line and line[0] != "#":
            if len(fields := line.split()) >= _ENTITY:
                found[row] = fields
            else:
                cause = f"expected at least {_ENTITY} fields but found {len(fields)}"
                source.problem(first + row, f"{cause} in {quote(line)}")
    rows = np.array([*found], np.int64)
    columns = {str(k + 1): [fields[k] for fields in found.values()] for k in range(_ENTITY)}
    options = source.options
    label = options.label or str(_PART_OF_SPEECH if options.prefer == "labels" else _ENTITY)
    tokens, values = columns.pop(str(_WORD)), columns.pop(label, None)
    if values is None and source.labelled is not False:
        raise DataError(f"{source.name} has no column {label} for data.label; give 5 or 11")
    source.note("tags", f"column {label}")
    tags = None if values is None else [OUTSIDE if v == "*" else v for v in respelt(values)]
    delimiter = "\t" if any("\t" in line for line in lines) else " "
    marks = [row for row, line in enumerate(lines) if _is_mark(line)]
    corpus = Corpus(
        tokens=tokens,
        sentence_starts=np.flatnonzero(np.diff(rows, prepend=-2) > 1),
        document_starts=document_starts(rows, marks) if marked else None,
        tags=None if source.labelled is False else tags,
        scheme=options.scheme,
        columns=columns,
        _origin=ColumnOrigin(lines, [*found], delimiter, tags),
    )
    return source.checked(corpus, lambda token: rows[token] + first)

"""Tables with a record for each row: JSON Lines, a JSON array, and fastText's labelled lines."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from auction_core._formats.jsonlines import parse_json, read_records
from auction_core._formats.problems import Problems, quote
from auction_core._formats.source import DataFile
from auction_core._formats.tables import studio
from auction_core._formats.tables.frames import records_grid
from auction_core._formats.tables.grid import CellGrid, object_array
from auction_core._formats.tables.numerals import Numeral
from auction_core._formats.tables.spelling import as_json

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,]+),?")
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"\s*')
_ARRAY = re.compile(r"\s*\[\s*\{")
_PANDAS = re.compile(r'\s*\{\s*"(?:schema"|columns"|[^"]*":\s*\{\s*"\d+":)')
_SPACE = re.compile(r"[\s,]*")

Numbered = Iterator[tuple[int, dict[str, Any]]]


def read_json_rows(source: DataFile) -> CellGrid:
    lines, problems = list(source.lines()), source.problems
    start = "".join(line[:100] for line in source.head())
    if _PANDAS.match(start) and (rows := _pandas_rows("\n".join(lines))):
        lines, problems.unit = list(map(as_json, rows)), "record"
    if _ARRAY.match(start):
        placed = list(_items("\n".join(lines), problems))
        lines = [text for _, text in placed]
        found = read_records(lines, inner := Problems(source.name, "record"))
        records = [(placed[number - 1][0], _flat(record)) for number, record in found]
        inner.raise_any()
        texts = lines
    else:
        found = read_records(lines, problems)
        records = [(number, _flat(record)) for number, record in found]
        texts = [lines[number - 1].strip() for number, _ in records]
    grid = records_grid("jsonl", records, problems)
    grid.origin = texts
    grid.own = lambda: _as_spelt(grid, texts)
    grid.detected["encoding"] = source.encoding
    return grid


def _pandas_rows(text: str) -> list[Any] | None:
    """The records of what `to_json` writes by columns, split, or as a table."""
    try:
        value = parse_json(text, Numeral)
    except ValueError:
        return None
    match value:
        case {"schema": {"fields": list()}, "data": list(rows)}:
            return rows
        case {"columns": list(names), "data": list(rows)}:
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
    if all(isinstance(column, dict) for column in value.values()):
        index = dict.fromkeys(key for column in value.values() for key in column)
        return [{name: column.get(key) for name, column in value.items()} for key in index]
    return None


def _items(text: str, problems: Problems) -> Iterator[tuple[int, str]]:
    """The line on which each item of a JSON array starts, and its text on one line."""
    try:
        count = len(parse_json(text))
    except ValueError as error:
        cause = f"not a JSON array of objects ({getattr(error, 'msg', error)})"
        problems.add(getattr(error, "lineno", 1), cause)
        problems.raise_any()
    decoder, line, counted, end = json.JSONDecoder(), 1, 0, text.index("[") + 1
    for _ in range(count):
        start = _SPACE.match(text, end).end()  # type: ignore[union-attr]
        _, end = decoder.raw_decode(text, start)
        line, counted = line + text.count("\n", counted, start), start
        yield line, " ".join(part.strip(" \t") for part in text[start:end].split("\n"))


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Bring the text and the chosen classes of Label Studio, Prodigy and spaCy together."""
    match record:
        case {"data": dict(data), "annotations": list(annotations)}:
            if not (done := studio.finished(annotations)):
                return {**data, "label": [], studio.ANNOTATION: None}
            chosen = _choices(done[-1].get("result"))
            return {**data, "label": chosen, studio.ANNOTATION: done[-1].get("id", 0)}
        case {"annotation_id": _}:
            # Several choices are an object where one is a string, so both become strings.
            return {k: as_json(v) if isinstance(v, dict) else v for k, v in record.items()}
        case {"accept": list(chosen), "answer": str(), "text": _} | {
            "accept": list(chosen),
            "answer": str(),
            "options": list(),
        } if "label" not in record:
            return {**record, "label": chosen}
        case {"text": _, "cats": dict(cats), **rest} if "label" not in rest and len(cats) > 1:
            if all(value in (0, 1, "0.0", "1.0") for value in cats.values()):
                chosen = [name for name, value in cats.items() if float(value)]
                return {"text": record["text"], **rest, "label": chosen}
    return record


def _choices(results: Any) -> list[Any]:
    chosen = []
    for result in results if isinstance(results, list) else ():
        match result:
            case {"value": {"choices": list(choices)}}:
                chosen += choices
    return chosen


def _as_spelt(grid: CellGrid, texts: list[str]) -> dict[str, np.ndarray]:
    """The cells with every fraction as the file spells it, which a float may not."""
    values = [json.loads(text, parse_float=Numeral) for text in texts]
    records = [_flat(v if isinstance(v, dict) else {"text": v[0], **v[1]}) for v in values]
    return {name: object_array([r.get(key) for r in records]) for name, key in grid.titles.items()}


def unquoted(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Numbered lines. doccano writes them as a CSV, and so quotes one with a comma or a break."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        while line.startswith('"__label__') and line.count('"') % 2:
            if (more := next(numbered, None)) is None:
                break
            line += "\n" + more[1]
        quoted = _QUOTED.fullmatch(line) if "__label__" in line else None
        yield number, quoted[1].replace('""', '"') if quoted else line


def read_fasttext(source: Any) -> Numbered:
    """Each line's text, and the labels that are marked anywhere in it."""
    lines = [(number, line) for number, line in unquoted(source.lines()) if line.strip()]
    labels = [FASTTEXT_LABEL.findall(line) for _, line in lines]
    several = any(len(found) > 1 for found in labels)
    for (number, line), found in zip(lines, labels, strict=True):
        text = FASTTEXT_LABEL.sub("", line).strip().removeprefix(", ")
        if "__label__" in text.split():
            source.problem(number, f"a label has no name in {quote(line)}")
        yield number, {"text": text, "label": found if several else next(iter(found), None)}

"""One JSON array: Label Studio's tasks, its JSON-MIN, or any records that JSON Lines could hold."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from auction_core._api.errors import DataError
from auction_core._api.reader import Reader
from auction_core._formats.jsonlines import parse_json, read_records, to_line
from auction_core._formats.problems import quote
from auction_core._formats.tables import studio
from auction_core._formats.tables.spelling import as_json
from auction_core._formats.text.annotations import RecordParser
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.passages import ENTITIES, Passage, PassageOrigin
from auction_core._formats.text.records import Numbered, Record, text_of
from auction_core._formats.text.source import TaggedFile

_ARRAY = re.compile(r'\s*\[\s*(\{\s*"|\[\s*")|\{\s*"classes":\s*\[')


class LabelStudio(Reader):
    """Label Studio's JSON and JSON-MIN exports, or another JSON array of tagged texts."""

    kind = "label-studio"

    def recognizes(self, source: Any) -> bool:
        rows = source.first_lines()
        start = "".join(row[:100] for row in rows[:3])
        return bool(_ARRAY.match(start)) or rows[:1] == ["{"] or _has_a_task_on_each_line(source)

    def texts(self, source: Any) -> Iterator[Any]:
        items, source.size = _items(source), None
        source.problems.unit = "record"
        for corpus in RecordParser(source).chunks(_records(items, source)):
            assert isinstance(corpus._origin, PassageOrigin)
            yield replace(corpus, _origin=_ArrayOrigin(corpus._origin, items))


def _has_a_task_on_each_line(source: TaggedFile) -> bool:
    line = "".join(source.first_lines()[:1])
    try:
        return '"data"' in line and _is_task(parse_json(line))
    except ValueError:
        return False


def _is_task(item: Any) -> bool:
    return isinstance(item, dict) and isinstance(item.get("data"), dict) and "text" not in item


def _items(source: TaggedFile) -> list[Any]:
    if _has_a_task_on_each_line(source):
        return [
            record for _, record in read_records(source.lines(), source.problems, source.fractions)
        ]
    try:
        value = parse_json("\n".join(source.lines()), source.fractions)
        to_line(value).encode()
    except json.JSONDecodeError as error:
        cause = f"not JSON at column {error.colno} ({error.msg})"
        raise DataError(f"{source.name}, line {error.lineno}: {cause}") from None
    except UnicodeEncodeError:
        raise DataError(f"{source.name}: a \\u escape gives half of a surrogate pair") from None
    except DataError:
        raise
    except ValueError as error:
        raise DataError(f"{source.name}: {error}") from None
    match value:
        case {"classes": list(), "annotations": list(pairs)}:  # NER Annotator for spaCy
            return list(filter(None, pairs))
    return value if isinstance(value, list) else [value]


def _records(items: list[Any], source: TaggedFile) -> Iterator[Numbered]:
    for number, item in enumerate(items, 1):
        match item:
            case dict() if _is_task(item):
                if record := _task_record(item, source):
                    yield number, record
            case dict():
                yield number, item
            case [str(text), dict(annotations)]:  # spaCy's training pairs
                yield number, {"text": text, **annotations}
            case _:
                source.problem(number, f"{quote(item)} is not a JSON object")


def _task_record(task: Record, source: TaggedFile) -> Record | None:
    """A task's spans are those of its ground truth, or else of its latest annotation."""
    data = task["data"]
    # The spans' own words show which of several strings was labelled.
    marked = [region["value"] for each in _annotations(task) for region in _regions(each)]
    shown = text_of({"spans": marked, **data})
    texts = [shown] if shown else [value for value in data.values() if isinstance(value, str)]
    record = {"text": data["text"] if "text" in data else max(texts, key=len, default=None)}
    if source.labelled is False:
        return record
    if not (done := studio.finished(_annotations(task))):
        source.tally("skipped", "unannotated task")
        return None
    if len(done) > 1:
        source.tally("left out", "further annotation", len(done) - 1)
    chosen, wanted = done[-1], source.options.label
    values = [r["value"] for r in _regions(chosen) if wanted in (None, r.get("from_name"))]
    spans = [value | {"label": label} for value in values for label in value["labels"]]
    return record | {wanted or "spans": spans}


def _objects(values: Any) -> list[Record]:
    return [v for v in values if isinstance(v, dict)] if isinstance(values, list) else []


def _annotations(task: Record) -> list[Record]:
    return _objects(task.get("annotations") or task.get("completions"))


def _regions(annotation: Record) -> list[Record]:
    """The labelled stretches of text, without choices, relations and the like."""
    results = [r for r in _objects(annotation.get("result")) if isinstance(r.get("value"), dict)]
    return [result for result in results if isinstance(result["value"].get("labels"), list)]


@dataclass(frozen=True)
class _ArrayOrigin:
    inner: PassageOrigin
    items: list[Any]

    @property
    def passages(self) -> list[Passage]:
        return self.inner.passages

    def render(
        self, corpus: Corpus, tags: Sequence[str], probabilities: Sequence[float] | None
    ) -> str:
        """Each task gains one of the `predictions` that Label Studio imports."""
        tasks = [item for item in self.items if _is_task(item)]
        regions = (r for task in tasks for each in _annotations(task) for r in _regions(each))
        example = next(regions, {})
        names = {
            "from_name": example.get("from_name", "label"),
            "to_name": example.get("to_name", "text"),
        }
        lines = []
        records = self.inner.records(corpus, tags, probabilities)
        for passage, record in zip(self.inner.passages, records, strict=True):
            if _is_task(task := self.items[passage.line - 1]):
                result = [_region(entity) | names for entity in record[ENTITIES]]
                earlier = task.get("predictions")
                prediction = {"model_version": "feature-auction", "result": result}
                record = task | {
                    "predictions": [*(earlier if isinstance(earlier, list) else ()), prediction]
                }
            lines.append(as_json(record))
        return "[\n" + ",\n".join(lines) + "\n]\n"


def _region(entity: Record) -> Record:
    value = {key: entity[key] for key in ("start", "end", "text")} | {"labels": [entity["label"]]}
    score = {"score": entity["probability"]} if "probability" in entity else {}
    return {"type": "labels", "value": value} | score

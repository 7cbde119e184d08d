"""JSON within the limit on nesting, and files with one JSON value on each line."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from auction_core._formats import limits
from auction_core._formats.problems import Problems, quote

_TOO_DEEP = f"JSON is nested deeper than the limit of {limits.JSON_DEPTH} levels"
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_OBJECT_START = re.compile(r'\s*(\{\s*"[^"]*"\s*:|\[\s*".*",\s*\{\s*"entities"|\[\s*\{\s*")')


def looks_like_json(line: str) -> bool:
    return _OBJECT_START.match(line) is not None


def parse_json(text: str, fractions: type = float) -> Any:
    """The value of a JSON text. Raises ValueError with the cause."""
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats, parse_float=fractions)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    if text.count("[") + text.count("{") > limits.JSON_DEPTH:
        _check_depth(value)
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        repeated = next(key for key, _ in pairs if record.pop(key, pairs) is pairs)
        raise ValueError(f"the key {quote(repeated)} appears twice in one object")
    return record


def _check_depth(value: Any) -> None:
    level = [value] if isinstance(value, list | dict) else []
    for _ in range(limits.JSON_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, list | dict)
        ]
    if level:
        raise ValueError(_TOO_DEEP)


def read_records(
    lines: Iterable[str], problems: Problems, fractions: type = float
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each line's number and object. Empty lines are skipped and bad ones reported."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield number, _record(line, fractions)
            except ValueError as error:
                problems.add(number, str(error))
                if line.strip() in ("[", "{"):
                    problems.raise_any()  # Indented JSON: every later line would fail as well.


def _record(line: str, fractions: type) -> dict[str, Any]:
    hint = "JSON Lines has one whole object on each line"
    try:
        value = parse_json(line, fractions)
        if _SURROGATE_ESCAPE.search(line):
            to_line(value).encode()
    except json.JSONDecodeError as error:
        raise ValueError(f"not JSON at column {error.colno} ({error.msg}); {hint}") from None
    except UnicodeEncodeError:
        raise ValueError("a \\u escape gives only half of a surrogate pair") from None
    match value:
        case dict():
            return value
        case [str(text), dict(annotations)]:  # spaCy's training pairs
            return {"text": text, **annotations}
    raise ValueError(f"not a JSON object; {hint}")


def to_line(record: Any) -> str:
    return json.dumps(record, ensure_ascii=False, default=str) + "\n"

"""Reads spaCy's EntityRuler files: a label, and a phrase or a token pattern, on each line."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from auction_core._api.errors import ConfigError
from auction_core._api.view import unknown
from auction_core._formats.opening import read_lines
from auction_core._recipes.matching import check_pattern
from auction_core._recipes.token_patterns import ATTRIBUTES, COMPARISONS, repeats

_OF_A_PIPELINE = ("POS", "TAG", "LEMMA", "DEP", "MORPH", "ENT_TYPE", "ENT_IOB", "IS_STOP", "_")


@dataclass
class Patterns:
    """Those of one label. `place` is where the first stands."""

    place: str
    phrases: list[str] = field(default_factory=list)
    tokens: list[str] = field(default_factory=list)


def read_ruler(path: Path) -> dict[str, Patterns]:
    """A folder is one that the EntityRuler saved."""
    path = path / "patterns.jsonl" if path.is_dir() else path
    found: dict[str, Patterns] = {}
    for place, entry in _entries(path):
        try:
            if not (isinstance(entry, dict) and entry.get("label") and entry.get("pattern")):
                raise ValueError('expected an object with a "label" and a "pattern"')
            own, pattern = found.setdefault(str(entry["label"]), Patterns(place)), entry["pattern"]
            if isinstance(pattern, str) and pattern.strip():
                own.phrases.append(pattern)
            else:
                own.tokens.append(json.dumps(list(_tokens(pattern))))
        except ValueError as error:
            raise ConfigError(f"{place}: {error}") from None
    if not found:
        raise ConfigError(f"{path} has no patterns")
    return found


def _entries(path: Path) -> Iterable[tuple[str, Any]]:
    """JSON Lines, or else one JSON array."""
    lines = list(read_lines(path))
    whole = "".join(lines).lstrip().startswith("[")
    for number, text in [(1, "\n".join(lines))] if whole else enumerate(lines, 1):
        try:
            found = json.loads(text) if text.strip() else None
        except (json.JSONDecodeError, RecursionError) as error:
            line = number + getattr(error, "lineno", 1) - 1
            cause = getattr(error, "msg", "it is nested too deeply")
            raise ConfigError(f"{path}, line {line}: this is not valid JSON: {cause}") from None
        if whole:
            yield from ((f"{path}, pattern {at}", own) for at, own in enumerate(found or (), 1))
        elif found is not None:
            yield f"{path}, line {number}", found


def _tokens(pattern: Any) -> Iterator[dict[str, Any]]:
    if not (isinstance(pattern, list) and all(isinstance(token, dict) for token in pattern)):
        raise ValueError("a pattern is a phrase, or a list with an object for each token")
    for token in pattern:
        yield {key.upper(): _checked(key.upper(), value) for key, value in token.items()}


def _checked(attribute: str, wanted: Any) -> Any:
    if attribute == "OP":
        repeats(str(wanted))
        return wanted
    if attribute in _OF_A_PIPELINE:
        raise ValueError(
            f"{attribute} needs a spaCy pipeline, and rules see only the spelling of tokens; "
            "save the pipeline with its ruler and let that bid, as docs/rules.md shows"
        )
    if attribute not in ATTRIBUTES:
        raise ValueError(unknown("attribute", attribute, ATTRIBUTES))
    kind = type(ATTRIBUTES[attribute]("a"))
    tests = {k.upper(): v for k, v in wanted.items()} if isinstance(wanted, dict) else None
    for name, value in (tests if tests is not None else {"==": wanted}).items():
        if name != "REGEX" and name not in COMPARISONS:
            raise ValueError(unknown("test", name, ["REGEX", *COMPARISONS]))
        listed = name in ("IN", "NOT_IN")
        values = value if listed and isinstance(value, list) else [None if listed else value]
        if not all(isinstance(item, kind) for item in values) or (name, kind) in _MEANINGLESS:
            raise ValueError(f"{attribute} {name} cannot take {json.dumps(value)}")
        if name == "REGEX":
            check_pattern(value)
    return wanted if tests is None else tests


_MEANINGLESS = (("REGEX", int), ("REGEX", bool))

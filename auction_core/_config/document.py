"""A config as plain data, with the place that each key came from."""

import os
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.scalarbool import ScalarBoolean

from auction_core._api.errors import ConfigError
from auction_core._api.view import unknown
from auction_core._config.presets import preset_names, preset_path
from auction_core._formats.opening import read_lines

MAX_CHARACTERS = 1_000_000
MAX_VALUES = 200_000
"""Counted with aliases expanded."""
MAX_DEPTH = 50
_BRACKETS = re.compile(rf"(?:[\[{{]\s*){{{MAX_DEPTH + 1}}}")

Keys = tuple[str | int, ...]
Source = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Place:
    label: str
    folder: Path | None = None
    """What a relative path here is relative to, if not the working directory."""


class Document:
    def __init__(self, source: Source) -> None:
        """`source` is a preset's name, the path of a YAML file, or a mapping of the same shape."""
        self._values = 0
        if isinstance(source, Mapping):
            self._name, self._folder, parsed = "the config", None, source
        else:
            path = _locate(source)
            self._name, self._folder = os.fspath(source), path.parent
            parsed = _parsed(read_text(path), self._name)
        self._places: dict[Keys, Place] = {(): Place(self._name, self._folder)}
        if not isinstance(parsed, Mapping):
            raise ConfigError(f"{self._name} should hold keys such as `task` and `experts`")
        self.data: dict[str, Any] = self._plain(parsed, ())

    def set(self, key: str, value: Any) -> None:
        """Override a dotted key. None removes an expert or a group.

        Keys that are given for a whole section join those that it has.
        """
        if "." not in key and isinstance(value, Mapping) and value:
            for name, item in value.items():
                self.set(f"{key}.{name}", item)
            return
        *parents, last = keys = tuple(key.split("."))
        target = self.data
        for depth, name in enumerate(parents, 1):
            if target.get(name) is None:
                target[name] = {}
                self._places[keys[:depth]] = Place(f"the setting {key}")
            if not isinstance(target := target[name], dict):
                raise ConfigError(f"cannot set {key}: {'.'.join(keys[:depth])} has no keys")
        if value is None and len(keys) == 2 and parents[0] in ("features", "experts"):
            if last not in target:
                raise ConfigError(f"cannot remove {key}: {unknown('entry', last, target)}")
            del target[last]
            return
        self._places = {k: place for k, place in self._places.items() if k[: len(keys)] != keys}
        self._places[keys] = Place(f"the setting {key}")
        target[last] = self._plain(value, keys)

    def place(self, keys: Keys) -> Place:
        """Where the key came from, or else its nearest parent."""
        while keys not in self._places:
            keys = keys[:-1]
        return self._places[keys]

    def error(self, keys: Keys, cause: str) -> ConfigError:
        place, dotted = self.place(keys).label, ".".join(map(str, keys))
        where = place if not keys or place == f"the setting {dotted}" else f"{place}: {dotted}"
        return ConfigError(f"{where}: {cause}")

    def _plain(self, value: Any, keys: Keys) -> Any:
        self._values += 1
        if self._values > MAX_VALUES or len(keys) > MAX_DEPTH:
            raise ConfigError(
                f"{self._name} expands past the limit of {MAX_VALUES:,} values or "
                f"{MAX_DEPTH} levels"
            )
        for key, line in _lines(value):
            self._places[(*keys, key)] = Place(f"{self._name}, line {line + 1}", self._folder)
        if isinstance(value, Mapping):
            return {str(key): self._plain(item, (*keys, str(key))) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._plain(item, (*keys, index)) for index, item in enumerate(value)]
        if isinstance(value, bool | ScalarBoolean):
            return bool(value)
        return next((kind(value) for kind in (int, float, str) if isinstance(value, kind)), value)


def parse_settings(settings: list[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` strings, each value as YAML."""
    parsed = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not (key and equals):
            raise ConfigError(f"--set takes KEY=VALUE, such as auction.alpha=0.01, not {setting!r}")
        # A lone mark, such as a delimiter, would be YAML syntax.
        lone = len(text) == 1 and not text.isalnum()
        value = text if lone else parse(text, f"--set {key}", typ="safe")
        parsed[key.strip()] = value
    return parsed


def _locate(source: str | os.PathLike[str]) -> Path:
    if isinstance(source, str) and source in preset_names():
        return preset_path(source)
    path = Path(source)
    if not path.exists() and not path.suffix and len(path.parts) == 1:
        raise ConfigError(unknown("preset", path.name, preset_names()))
    return path


def read_text(path: Path) -> str:
    if path.is_file() and zipfile.is_zipfile(path):
        raise ConfigError(f"{path} is a saved model or dictionary, not a config; read it with load")
    lines, size = [], 0
    for line in read_lines(path):
        lines.append(line)
        if (size := size + len(line) + 1) > MAX_CHARACTERS:
            raise ConfigError(f"{path} is over the limit of {MAX_CHARACTERS:,} characters")
    return "\n".join(lines)


@lru_cache(maxsize=8)
def _parsed(text: str, name: str) -> Any:
    """To be read, never changed. Parsing a preset takes a good part of a small table's fit."""
    return parse(text, name)


def parse(text: str, name: str, typ: str = "rt") -> Any:
    too_deep = ConfigError(f"{name} is nested past the limit of {MAX_DEPTH} levels")
    if _BRACKETS.search(text):  # The parser takes seconds to reach the end of such a run.
        raise too_deep
    try:
        with warnings.catch_warnings(action="ignore"):
            return YAML(typ=typ, pure=True).load(text)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = f", line {mark.line + 1}" if mark else ""
        problem = str(error.problem).split(" with value ")[0]
        raise ConfigError(f"{name}{line}: this is not valid YAML: {problem}") from None
    except RecursionError:
        raise too_deep from None
    except (YAMLError, ValueError, TypeError, LookupError, AssertionError) as error:
        raise ConfigError(f"{name}: this is not valid YAML: {error}") from None


def _lines(value: Any) -> Iterator[tuple[str | int, int]]:
    """The line, from 0, of each key or item that ruamel has placed."""
    if isinstance(value, CommentedMap | CommentedSeq):
        for key, position in (value.lc.data or {}).items():
            yield (str(key) if isinstance(value, CommentedMap) else key), position[0]

"""Collects what is wrong with a file, so that one run reports every problem with its line."""

import logging
from collections.abc import Iterable, Mapping

from auction_core._api.errors import DataError
from auction_core._formats import limits

_SHOWN = 20


class FileProblems(DataError):
    """A message that shows the first problems of a file, and the list of all of them."""

    def __init__(self, problems: list[str]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        lines = self.problems[:_SHOWN]
        if (hidden := len(self.problems) - _SHOWN) > 0:
            lines.append(f"... and {hidden:,} more; `auction check` lists them all")
        return "\n".join(lines)


class Problems:
    """The problems found so far in the file `name`, whose places are counted in `unit`s."""

    def __init__(self, name: str, unit: str = "line") -> None:
        self.name = name
        self.unit = unit
        self._found: list[tuple[int, str]] = []

    def __len__(self) -> int:
        return len(self._found)

    def add(self, line: int, cause: str) -> None:
        self._found.append((line, cause))
        if len(self._found) >= limits.PROBLEMS:
            stop = f"{self.name}: stopped looking after {limits.PROBLEMS:,} problems"
            raise FileProblems([*self.messages(), stop])

    def messages(self) -> list[str]:
        found = sorted(self._found, key=lambda problem: problem[0])
        return [f"{self.name}, {self.unit} {line}: {cause}" for line, cause in found]

    def raise_any(self) -> None:
        if self._found:
            raise FileProblems(self.messages())


def note_detected(name: str, facts: Mapping[str, str]) -> None:
    notes = "; ".join(f"{key} {value}" for key, value in facts.items())
    logging.getLogger("auction").info("%s: %s", name, notes)


def quote(value: object, width: int = 40) -> str:
    """A short, printable form of a value from a file."""
    text = repr(value[: width + 1] if isinstance(value, str) else value)
    return text if len(text) <= width + 2 else text[:width] + "..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def quote_all(values: Iterable[object], most: int = 12) -> str:
    values = list(values)
    shown = ", ".join(quote(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"

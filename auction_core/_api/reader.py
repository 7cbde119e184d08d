"""The plugin that adds a file format."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeAlias

from pydantic import ConfigDict

from auction_core._api.component import Component

Record: TypeAlias = Mapping[str, Any] | tuple[int, Mapping[str, Any]]
"""A row or a tagged text, alone or after the number of its line."""


class Source(Protocol):
    """The file or folder that a Reader is given. It may be compressed, or be standard input."""

    path: Path
    name: str
    """How messages name it."""
    options: Any
    """The config's `data` section."""

    def head(self) -> list[str]:
        """The first 200 lines, which `lines` still yields. Empty if this is not a text file."""

    def lines(self) -> Iterator[str]:
        """Every line, decoded and without its ending. It can be read once."""

    def contents(self) -> bytes:
        """Every byte, for a binary format."""

    def problem(self, line: int, cause: str) -> None:
        """Report a bad line and go on. The user gets all of them as one error."""

    def note(self, fact: str, value: str) -> None:
        """Say what was detected or skipped, in the log and in `auction check`."""


class Reader(Component):
    """A file format, which `data.format` names by its kind. Define `table`, `texts` or both.

    With no `data.format`, a file goes to a reader that recognizes it, or else has its suffix.
    """

    model_config = ConfigDict(use_attribute_docstrings=False)  # As for a Transform.

    suffixes: ClassVar[tuple[str, ...]] = ()
    """In lower case and with the dot, such as ".arff"."""

    def recognizes(self, source: Source) -> bool:
        """Whether the file is surely of this format, whatever its name. Look at `source.head()`."""
        return False

    def table(self, source: Source) -> Any:
        """A pandas or polars frame, a dict of columns, or an iterable of a dict for each row.

        Strings are read as a CSV file's cells are, so "12%" becomes a number. A row may come as
        `(line, row)`, for messages to name its line.
        """
        raise NotImplementedError("this Reader reads no tables")

    def texts(self, source: Source) -> Iterable[Record]:
        """Tagged texts, each as a record of JSON Lines would hold it, or as `(line, record)`.

        That is `{"text": ..., "spans": [[start, end, label]]}` or `{"tokens": ..., "tags": ...}`.
        """
        raise NotImplementedError("this Reader reads no tagged text")

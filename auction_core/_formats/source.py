"""A data file as Readers see it, and the choice of its Reader."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from auction_core._api.errors import AuctionError, ConfigError, DataError, PluginError, plugin_fault
from auction_core._api.reader import Reader, Record
from auction_core._formats.opening import PathLike, TextFile, as_path, format_suffix, open_binary
from auction_core._formats.options import FileOptions
from auction_core._formats.problems import Problems, quote
from auction_core._plugins.discovery import DISTRIBUTION
from auction_core._plugins.registry import Registry

Method = Literal["table", "texts"]


class DataFile(TextFile):
    """The Source of one reading. `expected` holds the columns that a model needs, if known."""

    path: Path

    def __init__(self, path: PathLike, options: FileOptions, expected: Iterable[str] = ()) -> None:
        super().__init__(path, options.encoding)
        self.path = as_path(path)
        self.options: Any = options
        self.expected = tuple(expected)
        self.problems = Problems(self.name)
        self.detected: dict[str, str] = {}

    def contents(self) -> bytes:
        with open_binary(self.path) as stream:
            return stream.read()

    def problem(self, line: int, cause: str) -> None:
        self.problems.add(line, cause)

    def note(self, fact: str, value: str) -> None:
        self.detected[fact] = value

    def reader(self, method: Method) -> Reader | None:
        """The Reader that `data.format` names, or else one with this method that claims the file.

        Plugins are asked before the built-in readers, and content counts for more than a suffix.
        """
        if self.options.format:
            try:
                return self._registry.find(Reader, self.options.format)()
            except PluginError as error:
                raise ConfigError(f"data.format: {error}") from None
        entries = self._registry.readers()
        for built_in in (False, True):
            asked = [entry for entry in entries if (entry.package.name == DISTRIBUTION) == built_in]
            readers = [self._registry.find(Reader, entry.component.kind)() for entry in asked]
            readers = [reader for reader in readers if reads(reader, method)]
            for reader in readers:
                with self.blaming(reader):
                    if reader.recognizes(self):
                        return reader
            for reader in readers:
                if format_suffix(self.path) in reader.suffixes:
                    return reader
        return None

    @contextmanager
    def blaming(self, reader: Reader) -> Iterator[None]:
        """Turn whatever a reader or its library raises into a message."""
        try:
            yield
        except (AuctionError, MemoryError, Warning):
            raise
        except Exception as error:
            cause = plugin_fault(error)
            raise DataError(f"{self.name} cannot be read as {reader.kind}: {cause}") from error

    def numbered(
        self, reader: Reader, records: Iterable[Record]
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        """A reader's records, each after its line. Those that come with none are counted."""
        with self.blaming(reader):
            for count, record in enumerate(records, 1):
                match record:
                    case (int(line), Mapping() as fields):
                        yield line, dict(fields)
                    case Mapping():
                        if not self.problems:
                            self.problems.unit = "record"
                        yield count, dict(record)
                    case _:
                        cause = f"gave {quote(record)}, not a dict or (line, dict)"
                        raise PluginError(f"the reader {reader.kind!r} {cause}")

    @property
    def _registry(self) -> Registry:
        return _registry_for(self.options._readers, tuple(sys.path))


@lru_cache(maxsize=4)
def _registry_for(readers: tuple[type, ...], search_path: tuple[str, ...]) -> Registry:
    """Finding the installed plugins takes longer than reading a small file."""
    return Registry(readers)


def reads(reader: Reader, method: Method) -> bool:
    return getattr(type(reader), method) is not getattr(Reader, method)

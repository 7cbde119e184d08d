"""The one layer that opens, decompresses and decodes every input file."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from auction_core._api.errors import ConfigError, DataError
from auction_core._formats import limits

PathLike = str | os.PathLike[str]

_BLOCK_BYTES = 1 << 18
_HEAD_LINES = 200
_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def display_name(path: PathLike) -> str:
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def format_suffix(path: PathLike) -> str:
    """The lower-cased suffix under any compression: ".csv" for "Loans.CSV.gz"."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in _DECOMPRESSORS else name.suffix


@contextmanager
def open_binary(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file for reading bytes. `.gz`, `.bz2` and `.xz` are unpacked; "-" is standard input.

    A failure to open or to read becomes a DataError that names the file.
    """
    opener = _DECOMPRESSORS.get(Path(path).suffix.lower(), open)
    try:
        if os.fspath(path) == "-":
            yield sys.stdin.buffer
        else:
            with opener(path, "rb") as stream:
                yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or f"it is truncated or damaged ({error})"
        raise DataError(f"cannot read {display_name(path)}: {cause}") from error


def read_lines(path: PathLike, *, encoding: str | None = None) -> Iterator[str]:
    """Yield the lines of a text file lazily, without their endings.

    The encoding is that of the byte-order mark, else `encoding`, else UTF-8. Only LF, CRLF and CR
    end a line, so a form feed or U+2028 stays inside it.
    """
    return TextFile(path, encoding).lines()


class TextFile:
    """One pass over a text file, which may be a pipe. Nothing is opened until it is needed."""

    def __init__(self, path: PathLike, encoding: str | None = None) -> None:
        self.path = path
        self.name = display_name(path)
        self.encoding = check_encoding(encoding or "utf-8")
        self._lines_read = 0
        self._head: list[str] = []
        self._rest = chain.from_iterable(self._blocks())

    def head(self) -> list[str]:
        """The first lines, for detecting a format. `lines` still yields them."""
        self._head += islice(self._rest, _HEAD_LINES - len(self._head))
        return self._head

    def lines(self) -> Iterator[str]:
        return chain(self._head, self._rest)

    def _blocks(self) -> Iterator[list[str]]:
        pending: list[str] = []
        pending_size = 0
        for text in self._decoded():
            *lines, rest = text.split("\n")
            if pending_size + len(lines[0] if lines else rest) > limits.LINE_CHARACTERS:
                limit = f"{limits.LINE_CHARACTERS:,} characters"
                raise self._error(0, f"the line is longer than the limit of {limit}")
            if lines:
                lines[0] = "".join([*pending, lines[0]])
                pending, pending_size = [], 0
                self._lines_read += len(lines)
                # Files joined with `cat` keep a byte-order mark at the start of each part.
                if "\ufeff" in text or lines[0].startswith("\ufeff"):
                    lines = [line.removeprefix("\ufeff") for line in lines]
                yield lines
            pending.append(rest)
            pending_size += len(rest)
        if last := "".join(pending).removeprefix("\ufeff"):
            yield [last]

    def _decoded(self) -> Iterator[str]:
        with open_binary(self.path) as stream:
            block = stream.read(_BLOCK_BYTES)
            marked = (name for mark, name in _BYTE_ORDER_MARKS.items() if block.startswith(mark))
            self.encoding = next(marked, self.encoding)
            decoder = io.IncrementalNewlineDecoder(
                codecs.getincrementaldecoder(self.encoding)(), translate=True
            )
            try:
                self._refuse_binary(block)
                while block:
                    yield decoder.decode(block)
                    block = stream.read(_BLOCK_BYTES)
                yield decoder.decode(b"", final=True)
            except UnicodeError as error:
                raise self._undecodable(error) from error

    def _refuse_binary(self, block: bytes) -> None:
        before, nul, _ = block[:4096].decode(self.encoding, "replace").partition("\0")
        if nul:
            raise self._error(
                before.count("\n"),
                "a NUL character, so this is not a text file, or it is UTF-16 with no "
                "byte-order mark (then pass --encoding utf-16-le)",
            )

    def _undecodable(self, error: UnicodeError) -> DataError:
        lines_before, what = 0, "the text"
        if isinstance(error, UnicodeDecodeError):
            before = error.object[: error.start].decode(self.encoding, "replace")
            lines_before = before.replace("\r\n", "\n").replace("\r", "\n").count("\n")
            what = f"byte 0x{error.object[error.start]:02x}"
        return self._error(
            lines_before,
            f"{what} is not valid {self.encoding}; name the file's encoding, "
            "as in --encoding cp1252 or --encoding latin-1",
        )

    def _error(self, lines_ahead: int, cause: str) -> DataError:
        return DataError(f"{self.name}, line {self._lines_read + lines_ahead + 1}: {cause}")


def check_encoding(encoding: str) -> str:
    """Return the name if it is that of a text encoding."""
    try:
        "a".encode(encoding, "replace")
    except (LookupError, ValueError):
        raise ConfigError(f"unknown encoding {encoding!r}; try utf-8, cp1252 or latin-1") from None
    return encoding

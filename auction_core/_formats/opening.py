"""The one layer that opens, decompresses and decodes every input file."""

import bz2
import gzip
import io
import json
import lzma
import os
import sys
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from auction_core._api.errors import ConfigError, DataError
from auction_core._formats import limits

PathLike = str | os.PathLike[str]

_BLOCK_BYTES = 1 << 16
_HEAD_LINES = 200
_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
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
        self._head: list[str] = []
        self._failure: DataError | None = None
        self._endings = [(0, "\n")]  # Each, from the line at which it takes over
        self._rest = self._read()

    def head(self) -> list[str]:
        """The first lines, for detecting a format. `lines` still yields them, and any error."""
        try:
            self._head += islice(self._rest, _HEAD_LINES - len(self._head))
        except DataError as error:
            self._failure = error
        return self._head

    def lines(self) -> Iterator[str]:
        if self._failure:
            raise self._failure
        return chain(self._head, self._rest)

    def ending(self, line: int) -> str:
        """How a line that has been read ended."""
        return self._endings[bisect_right(self._endings, line, key=lambda pair: pair[0]) - 1][1]

    def _read(self) -> Iterator[str]:
        with open_binary(self.path) as stream:
            buffer = io.BufferedReader(stream, _BLOCK_BYTES)  # type: ignore[type-var]
            start = buffer.peek()[:4096]
            if (marked := json.detect_encoding(start)) in ("utf-8-sig", "utf-16", "utf-32"):
                self.encoding = marked.removesuffix("-sig")
            text = io.TextIOWrapper(buffer, self.encoding, newline="")
            number, limit, ending = 0, limits.LINE_CHARACTERS, "\n"
            try:
                self._refuse_binary(start)
                for number, whole in enumerate(iter(partial(text.readline, limit + 2), ""), 1):
                    if (length := len(line := whole.rstrip("\r\n"))) > limit:
                        cause = f"the line is longer than the limit of {limit:,} characters"
                        raise self._error(number, cause)
                    if whole[length:] != ending:
                        self._endings.append((number, ending := whole[length:]))
                    # Files joined with `cat` keep a byte-order mark at the start of each part.
                    yield line.removeprefix("\ufeff")
            except UnicodeError as error:
                raise self._undecodable(number + 1, error) from error
            finally:
                if not stream.closed:
                    text.detach().detach()  # Closing them would close standard input.

    def _refuse_binary(self, start: bytes) -> None:
        before, nul, _ = start.decode(self.encoding, "replace").partition("\0")
        if nul:
            raise self._error(
                before.count("\n") + 1,
                "a NUL character, so this is not a text file, or it is UTF-16 with no "
                "byte-order mark (then pass --encoding utf-16-le)",
            )

    def _undecodable(self, line: int, error: UnicodeError) -> DataError:
        what = "the text"
        if isinstance(error, UnicodeDecodeError):
            before = error.object[: error.start].decode(self.encoding, "replace")
            line += before.replace("\r\n", "\n").replace("\r", "\n").count("\n")
            what = f"byte 0x{error.object[error.start]:02x}"
        return self._error(
            line,
            f"{what} is not valid {self.encoding}; name the file's encoding, "
            "as in --encoding cp1252 or --encoding latin-1",
        )

    def _error(self, line: int, cause: str) -> DataError:
        return DataError(f"{self.name}, line {line}: {cause}")


def check_encoding(encoding: str) -> str:
    """Return the name if it is that of a text encoding."""
    try:
        "a".encode(encoding, "replace")
    except (LookupError, ValueError):
        raise ConfigError(f"unknown encoding {encoding!r}; try utf-8, cp1252 or latin-1") from None
    return encoding

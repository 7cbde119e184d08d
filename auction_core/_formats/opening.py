"""The one layer that opens, decompresses and decodes every input file."""

import bz2
import codecs
import errno
import gzip
import io
import json
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, cast

from auction_core._api.errors import ConfigError, DataError
from auction_core._formats import limits

PathLike = str | os.PathLike[str]

_START_BYTES, _BLOCK_BYTES = 1 << 12, 1 << 16
_HEAD_LINES = 200
_ENDING = re.compile(r"\r\n?|\n")
_MARK = re.compile(r"(?<![^\r\n])\ufeff")
_URL = re.compile(r"\w[\w+.-]+(?:::[\w+.-]+)*://")
_SECRETS = re.compile(r"(?<=://)[^/]*@|\?[^/=]+=.*")
_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def is_url(path: object) -> bool:
    """Whether it is the text of one, or what `as_path` has made of that."""
    return bool(_URL.match(path)) if isinstance(path, str) else hasattr(type(path), "fs")


def as_path(path: PathLike) -> Path:
    """A URL of fsspec's becomes an object with the methods of a Path."""
    if not is_url(path):
        return Path(path)
    if not isinstance(path, str):
        return cast(Path, path)
    from upath import UPath

    try:
        (found := UPath(path)).fs.invalidate_cache()
        found.exists()
    except Exception as error:  # Each file system has errors of its own, as for lack of a key.
        cause = _SECRETS.sub("", str(error))
        raise DataError(f"cannot read {display_name(path)}: {cause}") from error
    return cast(Path, found)


def display_name(path: PathLike) -> str:
    """Without any password or signature that a URL holds."""
    if is_url(path):
        return _SECRETS.sub("", str(path))
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def format_suffix(path: PathLike) -> str:
    """The lower-cased suffix under any compression: ".csv" for "Loans.CSV.gz"."""
    name = Path(Path(display_name(path)).name.lower())
    return Path(name.stem).suffix if name.suffix in _DECOMPRESSORS else name.suffix


@contextmanager
def open_binary(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file for reading bytes. `.gz`, `.bz2` and `.xz` are unpacked; "-" is standard input.

    A failure to open or to read becomes a DataError that names the file.
    """
    name = display_name(path)
    unpacked = _DECOMPRESSORS.get(Path(name).suffix.lower(), nullcontext)
    try:
        if str(path) == "-":
            yield sys.stdin.buffer
        else:
            with as_path(path).open("rb") as file, unpacked(file) as stream:
                yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or f"it is truncated or damaged ({error})"
        cause = os.strerror(errno.ENOENT) if isinstance(error, FileNotFoundError) else cause
        raise DataError(f"cannot read {name}: {cause}") from error


def read_lines(path: PathLike, *, encoding: str | None = None) -> Iterator[str]:
    """Yield the lines of a text file lazily, without their endings.

    The encoding is that of the byte-order mark, else `encoding`, else UTF-8. Only LF, CRLF and CR
    end a line, so a form feed or U+2028 stays inside it.
    """
    return TextFile(path, encoding).lines()


def split_lines(block: str) -> list[str]:
    """The lines of a text that ends as a line does, without their endings."""
    return (_ENDING.split(block) if "\r" in block else block.split("\n"))[:-1]


def count_lines(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def _unmarked(block: str) -> str:
    """Files joined with `cat` keep a byte-order mark at the start of each part."""
    return _MARK.sub("", block) if "\ufeff" in block else block


class TextFile:
    """One pass over a text file, which may be a pipe. Nothing is opened until it is needed."""

    def __init__(self, path: PathLike, encoding: str | None = None) -> None:
        self.path = path
        self.name = display_name(path)
        self.encoding = check_encoding(encoding or "utf-8")
        self._head: list[str] = []
        self._taken: list[str] = []
        self._failure: DataError | None = None
        self._rest = self._read()

    def head(self) -> list[str]:
        """The first lines, for detecting a format. `lines` still yields them, and any error."""
        try:
            while len(self._head) < _HEAD_LINES and (block := next(self._rest, "")):
                self._taken.append(block)
                self._head += split_lines(block)[: _HEAD_LINES - len(self._head)]
        except DataError as error:
            self._failure = error
        return self._head

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(map(split_lines, self.blocks()))

    def blocks(self) -> Iterator[str]:
        """The text, some whole lines at a time. Each line has an ending, even the last."""
        if self._failure:
            raise self._failure
        return chain(self._taken, self._rest)

    def _read(self) -> Iterator[str]:
        line, size, begun, limit = 1, 0, list[str](), limits.LINE_CHARACTERS
        try:
            for text in self._decoded():
                if size + len(text) > limit and size + len(_ENDING.split(text)[0]) > limit:
                    cause = f"the line is longer than the limit of {limit:,} characters"
                    raise self._error(line, cause)
                if end := max(text.rfind("\n"), text.rfind("\r")) + 1:
                    yield _unmarked(block := "".join([*begun, text[:end]]))
                    line, size, begun = line + count_lines(block), 0, []
                begun.append(text[end:])
                size += len(text) - end
        except UnicodeError as error:
            raise self._undecodable(line, error) from error
        if size:
            yield _unmarked("".join([*begun, "\n"]))

    def _decoded(self) -> Iterator[str]:
        with open_binary(self.path) as stream:
            data = stream.read(_START_BYTES)
            if (marked := json.detect_encoding(data)) in ("utf-8-sig", "utf-16", "utf-32"):
                self.encoding = marked.removesuffix("-sig")
            self._refuse_binary(data)
            decoder = codecs.getincrementaldecoder(self.encoding)()
            text = io.IncrementalNewlineDecoder(decoder, translate=False)  # It keeps CRLF together.
            more = getattr(stream, "read1", stream.read)  # A pipe gives what it has so far.
            while data:
                yield text.decode(data)
                data = more(_BLOCK_BYTES)
            yield text.decode(b"", final=True)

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
            line += count_lines(error.object[: error.start].decode(self.encoding, "replace"))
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

"""Writes files so that a failure or a kill leaves the old file whole."""

import bz2
import glob
import gzip
import lzma
import os
import re
import secrets
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO

from auction_core._api.errors import DataError
from auction_core._formats.opening import PathLike

_COMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": lambda stream: gzip.GzipFile("", "wb", 6, stream, mtime=0),
    ".bz2": lambda stream: bz2.BZ2File(stream, "wb"),
    ".xz": lambda stream: lzma.LZMAFile(stream, "wb"),  # noqa: SIM115
}
_BRAT = (".txt", ".ann")  # Either one names both.
_ARCHIVE_START = re.compile(rb"PK\x03\x04.{26}header\.json", re.DOTALL)


def check_output(path: PathLike, *, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse a path that cannot be written or is one of `inputs`. Call it before long work.

    An input may be a file, a folder or a pattern. A file on standard input is always one.
    """
    if os.fspath(path) == "-":
        return
    try:
        cause = _obstacle(Path(path), [Path(source) for source in inputs if source is not None])
    except OSError as error:
        cause = error.strerror or str(error)
    if cause:
        raise DataError(f"cannot write {path}: {cause}")


def _obstacle(target: Path, inputs: list[Path]) -> str | None:
    if target.is_dir():
        return "it is a folder"
    if _is_device(target):
        return None
    if target.exists():
        if _is_standard_input(target) or any(_is_read_from(source, target) for source in inputs):
            return "it is one of the inputs; choose another output path"
        if not os.access(target, os.W_OK):
            return "it is read-only"
    folder = Path(os.path.realpath(target)).parent
    if not folder.is_dir():
        return f"the folder {target.parent} does not exist"
    # Permission bits do not show a read-only mount, so try it.
    with tempfile.TemporaryFile(dir=folder):
        return None


def _is_standard_input(target: Path) -> bool:
    with suppress(OSError):  # The shell closed it.
        return os.path.samestat(os.fstat(0), target.stat())
    return False


def _is_read_from(source: Path, target: Path) -> bool:
    """Whether to read `source` is to read the existing file `target`, under any of its names."""
    if source.is_dir():
        with target.open("rb") as stream:
            if _ARCHIVE_START.match(stream.read(64)):
                return False  # No reader of a folder takes a model that was saved there earlier.
        return any(_is_read_from(child, target) for child in _below(source))
    if not source.exists():
        matches = glob.iglob(str(source), recursive=True)  # noqa: PTH207
        return any(_is_read_from(Path(match), target) for match in matches if Path(match).exists())
    pair = [source.with_suffix(end) for end in _BRAT] if source.suffix in _BRAT else [source]
    return any(path.exists() and target.samefile(path) for path in pair)


def _below(folder: Path) -> Iterator[Path]:
    """Listing the children first follows a subfolder that is a link, as the readers do."""
    for child in folder.iterdir():
        yield from filter(Path.is_file, child.rglob("*") if child.is_dir() else [child])


def _is_device(target: Path) -> bool:
    """Whether this is a pipe or a device such as /dev/null, which must never be replaced."""
    return target.exists() and not target.is_file() and not target.is_dir()


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Give a binary file that takes the place of `path` only if the block finishes.

    A name that ends in `.gz`, `.bz2` or `.xz` is compressed, and "-" is standard output.
    """
    compress = _COMPRESSORS.get(Path(path).suffix.lower(), nullcontext)
    with replacing(path) as stream, compress(stream) as packed:
        yield packed


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """`atomic_write` with no compression, whatever the name."""
    check_output(path)
    try:
        if os.fspath(path) == "-":
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif _is_device(Path(path)):
            with Path(path).open("wb") as stream:
                yield stream
        else:
            with _draft_of(Path(os.path.realpath(path))) as stream:
                yield stream
    except BrokenPipeError:
        raise  # The reader, such as `head`, has seen enough. That is no fault of the file.
    except OSError as error:
        raise DataError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def _draft_of(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            # A wrapper such as TextIOWrapper closes the stream with itself.
            if not stream.closed:
                stream.flush()
                os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)

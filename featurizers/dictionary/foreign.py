"""Other people's vectors: word2vec as text or binary, fastText's `.vec`, and GloVe."""

import re
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np

from auction_core import AuctionWarning, DataError
from auction_core.files import atomic_write, open_binary, read_lines
from featurizers.dictionary.sources import PathLike

Entry = tuple[str, np.ndarray]

_HEADER = re.compile(r"\s*(\d{1,12})\s+(\d{1,6})\s*")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")
_BLOCK_BYTES = 2**20


def read_vectors(path: PathLike, encoding: str | None) -> tuple[list[str], np.ndarray]:
    """The words as written, and their vectors as float32 (words, rank)."""
    with open_binary(path) as stream:
        if not Path(path).is_file():
            raise DataError(f"cannot read vectors from {path}: give a file, not a pipe")
        first, sample = stream.readline(64), stream.read(4096)
    if first.startswith(_FASTTEXT_MODEL):
        raise DataError(f"{path} is a whole fastText model; give its .vec file instead")
    header = _HEADER.fullmatch(first.decode("latin-1"))
    if header and _is_binary(sample, int(header[2])):
        entries = list(_binary_entries(path, int(header[1]), int(header[2]), encoding or "utf-8"))
    else:
        entries = list(_text_entries(path, encoding))
    if not entries:
        raise DataError(f"{path} holds no vectors")
    return [word for word, _ in entries], np.stack([vector for _, vector in entries])


def _is_binary(sample: bytes, rank: int) -> bool:
    """Whether the first vector has bytes that no written number has."""
    vector = sample.partition(b" ")[2][: 4 * rank]
    return bool(_CONTROL_BYTE.search(sample)) or not vector.partition(b"\n")[0].isascii()


def _text_entries(path: PathLike, encoding: str | None) -> Iterator[Entry]:
    numbered = enumerate(read_lines(path, encoding=encoding), 1)
    lines: Iterator[tuple[int, str]] = (entry for entry in numbered if entry[1].strip())
    if (first := next(lines, None)) is None:
        return
    if header := _HEADER.fullmatch(first[1]):
        promised, rank = int(header[1]), int(header[2])
    else:
        promised, rank, lines = None, _trailing_numbers(first[1]), chain([first], lines)
    found, number, line = 0, 0, ""
    for number, line in lines:
        yield _parse(line, rank, f"{path}, line {number}")
        found += 1
    if _is_cut(line) and not _ends_a_line(path):
        raise DataError(f"{path} is truncated in the middle of line {number:,}")
    if promised not in (None, found):
        raise DataError(f"{path} has {found:,} vectors, but its first line says {promised:,}")


def _is_cut(line: str) -> bool:
    """Whether the last number has lost some of the digits that a program wrote for the others."""
    *others, last = [len(field.partition(".")[2]) for field in _fields(line)[1:]] or [0]
    fewest = min(others, default=0)
    return fewest > 3 and last < fewest - 2 * (fewest < max(others))


def _ends_a_line(path: PathLike) -> bool:
    with open_binary(path) as stream:
        return deque(iter(lambda: stream.read(_BLOCK_BYTES), b""), 1)[0][-1:] in b" \r\n\0"


def _fields(line: str, most: int = -1) -> list[str]:
    # Only these two separate fields: a word may hold a no-break space.
    return line.replace("\t", " ").rstrip(" ").rsplit(" ", most)


def _is_number(field: str) -> bool:
    return re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", field) is not None


def _trailing_numbers(line: str) -> int:
    fields = [field for field in _fields(line) if field][:0:-1]
    return next((n for n, field in enumerate(fields) if not _is_number(field)), len(fields))


def _parse(line: str, rank: int, place: str) -> Entry:
    if rank == 0:
        raise DataError(
            f"{place}: this is neither a dictionary nor word2vec, GloVe or fastText vectors; "
            "to make a dictionary from text, run `auction dictionary build`"
        )
    word, *fields = _fields(re.sub(" +", " ", line) if "  " in line else line, rank)
    problem = f"{place}: expected a word and then {rank} finite numbers"
    try:
        with np.errstate(over="ignore"):
            vector = np.array(fields, np.float32)
    except ValueError:
        raise DataError(problem) from None
    word = word.strip(" ")
    last = word.rpartition(" ")[2]
    too_many = last != word and "." in last and _is_number(last)
    if len(vector) != rank or too_many or not np.isfinite(vector).all():
        raise DataError(problem)
    return word, vector


def _binary_entries(path: PathLike, size: int, rank: int, encoding: str) -> Iterator[Entry]:
    with open_binary(path) as stream:
        stream.readline()
        records = _records(stream, 4 * rank)
        for number in range(1, size + 1):
            if (record := next(records, None)) is None or len(record[1]) < 4 * rank:
                raise DataError(f"{path} is truncated at vector {number:,} of {size:,}")
            vector = np.frombuffer(record[1], "<f4")
            if rank == 0 or not np.isfinite(vector).all():
                raise DataError(f"{path}, vector {number:,}: expected {rank} finite numbers")
            try:
                yield record[0].lstrip(b"\n").decode(encoding), vector
            except (UnicodeError, LookupError):
                raise DataError(
                    f"{path}, vector {number:,}: the word is not {encoding}; give --encoding"
                ) from None
        if next(records, None):
            cause = f"it goes on after the {size:,} vectors that its first line promises"
            raise DataError(f"{path} is damaged or cut: {cause}")


def _records(stream: BinaryIO, width: int) -> Iterator[tuple[bytes, bytes]]:
    """Each word, and the `width` bytes after the space that ends it. Then any remains."""
    buffer, start = b"", 0
    while len(buffer) - start <= _BLOCK_BYTES + width and (more := stream.read(_BLOCK_BYTES)):
        buffer, start = buffer[start:] + more, 0
        while 0 <= (space := buffer.find(b" ", start)) < len(buffer) - width:
            yield buffer[start:space], buffer[space + 1 : space + 1 + width]
            start = space + 1 + width
    if rest := buffer[start:].strip():
        yield rest, b""


def first_rows(words: list[str], path: PathLike) -> dict[str, int]:
    """The first row of each distinct word, with a warning about the others."""
    rows: dict[str, int] = {}
    repeated = [word for row, word in enumerate(words) if rows.setdefault(word, row) != row]
    if repeated:
        warnings.warn(
            f"{path} repeats {len(repeated):,} words, such as {repeated[0]!r}; "
            "the first vector of each is used",
            AuctionWarning,
            stacklevel=4,
        )
    return rows


def write_vectors(path: PathLike, entries: Iterable[Entry], size: int, rank: int) -> None:
    """Write word2vec's format: binary if the name has `.bin`, else text."""
    binary = re.search(r"\.bin(\.(gz|bz2|xz))?$", str(path).lower())
    numbers = " %.5f" * rank + "\n"
    with atomic_write(path) as stream:
        stream.write(f"{size} {rank}\n".encode())
        for word, vector in entries:
            stream.write(re.sub(r"[ \t\r\n]", "_", word).encode())  # Readers split at these.
            if binary:
                stream.write(b" " + vector.astype("<f4").tobytes() + b"\n")
            else:
                stream.write((numbers % tuple(vector.tolist())).encode())

"""Finds the files of a corpus, detects their formats and reads them in batches."""

import glob
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from auction_core import DataError
from auction_core.files import open_binary, read_lines
from featurizers.dictionary import ngrams
from featurizers.dictionary.detection import detect
from featurizers.dictionary.settings import Format

PathLike = str | os.PathLike[str]
Sources = PathLike | Iterable[PathLike | Sequence[str]]
Item = TypeVar("Item", bound=Sequence[str])

_BATCH_SIZE = 2**21
_LINES_TO_DETECT = 300


class TokenBatch(NamedTuple):
    """Tokens with "" after each sequence."""

    tokens: list[str]


Batch = list[str] | TokenBatch | ngrams.NgramBatch
"""Lines of raw text, or text that is already split."""


@dataclass(frozen=True)
class CorpusFile:
    """Iterates over the batches of one file. Its format is detected unless given."""

    path: str
    format: Format | None = None
    encoding: str | None = None

    def __iter__(self) -> Iterator[Batch]:
        if self.path.lower().endswith(".parquet"):
            yield from token_batches(self._sentences("text"))
            return
        rest = read_lines(self.path, encoding=self.encoding)
        head = list(islice(rest, _LINES_TO_DETECT))
        lines = chain(head, rest)
        found = self.format or detect(self.path, head)
        if self.format is None and found != "text":
            logging.getLogger("auction").info(
                "Reading %s as %s; --format overrides this.", self.path, found
            )
        if found == "text":
            yield from _batched(lines, _BATCH_SIZE)
        elif found in ("columns", "table"):
            yield from token_batches(self._sentences("text" if found == "table" else None))
        else:
            first = 1
            for batch in _batched(lines, _BATCH_SIZE):
                yield ngrams.parse(batch, self.path, first)
                first += len(batch)

    def _sentences(self, column: str | None) -> Iterator[Sequence[str]]:
        from auction_core.text import read_sentences

        if self.path == "-":
            raise DataError("only text and n-grams can come from standard input; give a path")
        return read_sentences(self.path, column=column, encoding=self.encoding)


def token_batches(sentences: Iterable[Sequence[str]]) -> Iterator[Batch]:
    for batch in _batched(sentences, _BATCH_SIZE // 4):
        yield TokenBatch([token for sentence in batch for token in (*sentence, "")])


def _batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Lists of items whose lengths add up to about `size`."""
    batch, filled = [], 0
    for item in items:
        batch.append(item)
        filled += len(item) + 1
        if filled >= size:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch


def separate(sources: Sources) -> tuple[list[str], Iterator[Sequence[str]] | None]:
    """The files that `sources` names, or else its lists of tokens, which stay lazy."""
    items = iter([sources] if isinstance(sources, str | os.PathLike) else sources)
    first = next(items, None)
    if first is None:
        raise DataError("there is no text to count: the list of sources is empty")
    if isinstance(first, str | os.PathLike):
        found = (path for item in chain([first], items) for path in _expand(item))
        return list({os.path.realpath(path): path for path in found}.values()), None
    return [], map(_as_tokens, chain([first], items))


def _as_tokens(item: PathLike | Sequence[str]) -> Sequence[str]:
    if isinstance(item, str | os.PathLike):
        raise DataError(f"sources must be all paths or all lists of tokens, but one is {item!r}")
    if not (isinstance(item, Iterable) and set(map(type, item := list(item))) <= {str, np.str_}):
        raise DataError(f"a sentence must be a list of strings, not {repr(item)[:60]}")
    return item


def _expand(source: PathLike | Sequence[str]) -> list[str]:
    if not isinstance(source, str | os.PathLike):
        raise DataError("sources must be all paths or all lists of tokens, not some of each")
    name = os.fspath(source)
    if name == "-":
        return [name]
    matches = [name] if os.path.exists(name) else glob.glob(name, recursive=True)  # noqa: PTH110, PTH207
    files = [file for match in sorted(matches) for file in _files_under(Path(match))]
    if not files:
        cause = "the folder has no files" if matches else "no such file"
        if not matches and len(name.split()) > 2:
            name = name if len(name) < 100 else f"{name[:60]}..."
            cause += "; in Python, give text as lists of tokens"
        raise DataError(f"cannot read {name.strip()}: {cause}")
    return files


def _files_under(path: Path) -> list[str]:
    if not path.is_dir():
        return [str(path)]
    visible = (child for child in sorted(path.iterdir()) if not child.name.startswith("."))
    return [file for child in visible for file in _files_under(child)]


def is_archive(path: PathLike) -> bool:
    """Whether this is a zip file. A pipe is not tried, since that would consume it."""
    if not Path(path).is_file():
        return False
    with open_binary(path) as stream:
        return stream.read(4) == b"PK\x03\x04"

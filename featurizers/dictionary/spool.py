"""The first pass: a corpus goes to temporary files as numbered tokens, to be read only once."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Condition, Event

import numpy as np

from auction_core import jit, progress
from auction_core.text import Tokenizer
from featurizers.dictionary._polars import pl
from featurizers.dictionary.lexicon import BREAK, Lexicon
from featurizers.dictionary.ngrams import NgramBatch
from featurizers.dictionary.resources import Resources
from featurizers.dictionary.scanner import Runs
from featurizers.dictionary.sources import Batch, TokenBatch
from featurizers.dictionary.vocabulary import tally_tokens

# A capital after one of these says nothing about the word.
_OPENERS = ["", ".", "!", "?", "...", ":", '"', "“", "``", "¿", "¡"]


@dataclass(frozen=True)
class Segment:
    """A stretch of the corpus that shares one numbering, and the files that hold it."""

    stem: Path
    weighted: bool

    @property
    def numbers(self) -> Path:
        return self.stem.with_suffix(".int32")

    @property
    def weights(self) -> Path:
        return self.stem.with_suffix(".int64")

    @property
    def tally(self) -> Path:
        """A table with one row for each number; see `tally_tokens`."""
        return self.stem.with_suffix(".parquet")

    def __len__(self) -> int:
        return self.numbers.stat().st_size // 4

    def read(self, start: int, size: int) -> tuple[np.ndarray, np.ndarray | None]:
        """Up to `size` token numbers, and their weights if they have any."""
        numbers = np.fromfile(self.numbers, np.int32, size, offset=4 * start)
        if not self.weighted:
            return numbers, None
        return numbers, np.fromfile(self.weights, np.int64, size, offset=8 * start)


def spool(
    streams: Iterable[Iterable[Batch]], folder: Path, tokenizer: Tokenizer, resources: Resources
) -> list[Segment]:
    """Write the streams into `folder`. Threads unpack several at once, and share one lexicon."""
    writers = [_Writer(folder, tokenizer, resources, weighted) for weighted in (False, True)]
    stop = Event()

    def drain(stream: Iterable[Batch]) -> None:
        for batch in stream:
            if stop.is_set():
                return
            ready = Runs.of(batch) if isinstance(batch, list) else batch
            writers[isinstance(ready, NgramBatch)].write(ready)
            advance(0, note=f"{sum(writer.written for writer in writers):,} tokens")

    streams = list(streams)
    with progress("Reading text", total=len(streams)) as advance:
        for _ in replace(resources, threads=resources.readers).map(drain, streams, stop=stop):
            advance()
    return [segment for writer in writers for segment in writer.finish()]


class _Writer:
    """Appends to a segment, and starts another whenever its lexicon outgrows the budget."""

    def __init__(
        self, folder: Path, tokenizer: Tokenizer, resources: Resources, weighted: bool
    ) -> None:
        self.written = 0
        self._folder, self._tokenizer, self._resources = folder, tokenizer, resources
        self._weighted = weighted
        self._finished: list[Segment] = []
        self._lexicon = Lexicon()
        self._turn, self._busy = Condition(), 0

    @property
    def _segment(self) -> Segment:
        name = f"{'ngrams' if self._weighted else 'text'}-{len(self._finished)}"
        return Segment(self._folder / name, self._weighted)

    def write(self, batch: Runs | TokenBatch | NgramBatch) -> None:
        """Threads may write at once. The order of the batches in a segment plays no part."""
        with self._turn:
            self._turn.wait_for(lambda: not (self._busy and self._is_full()))
            if self._is_full():
                self.finish()
            self._busy += 1
        try:
            if isinstance(batch, Runs):
                self._append(self._lexicon.number_text(batch), None)
            elif isinstance(batch, TokenBatch):
                self._append(self._lexicon.number_tokens(batch.tokens), None)
            else:
                self._append(self._lexicon.number_tokens(batch.words)[batch.codes], batch.weights)
        finally:
            with self._turn:
                self._busy -= 1
                self._turn.notify_all()

    def _is_full(self) -> bool:
        return self._lexicon.size > self._resources.strings

    def _append(self, numbers: np.ndarray, weights: np.ndarray | None) -> None:
        with self._turn:
            if weights is not None:
                append(self._segment.weights, weights)
            append(self._segment.numbers, numbers)
            self.written += len(numbers)

    def finish(self) -> list[Segment]:
        """Close the open segment, and return all so far."""
        segment = self._segment
        if segment.numbers.exists():
            tokens, self._lexicon = self._lexicon.tokens, Lexicon()
            counts, inside = _frequencies(segment, tokens, self._resources)
            tally_tokens(tokens, counts, inside, self._tokenizer).write_parquet(segment.tally)
            self._finished.append(segment)
        return self._finished


def _frequencies(segment: Segment, tokens: list[str], resources: Resources) -> np.ndarray:
    """(2, tokens): how often each token occurs, and how often when not first in a sentence."""
    continues = ~pl.Series(tokens).is_in(_OPENERS).to_numpy()

    def count(start: int) -> np.ndarray:
        # One more token is read, as the successor of the last.
        numbers, weights = segment.read(start, resources.pairs + 1)
        found = np.zeros((2, len(tokens)), np.int64)
        _add_frequencies(numbers, weights, continues, found)
        return found

    starts = range(0, len(segment), resources.pairs)
    total = sum(resources.map(count, starts), np.zeros((2, len(tokens)), np.int64))
    total[:, BREAK] = 0
    return total


@jit()
def _add_frequencies(
    numbers: np.ndarray, weights: np.ndarray | None, continues: np.ndarray, found: np.ndarray
) -> None:
    for index in range(len(numbers) - 1):
        weight = 1 if weights is None else weights[index]
        found[0, numbers[index]] += weight
        found[1, numbers[index + 1]] += weight * continues[numbers[index]]


def append(path: Path, array: np.ndarray) -> None:
    with path.open("ab") as stream:
        stream.write(array.data)

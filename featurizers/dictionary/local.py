"""Counts the text that one process reads: all of a corpus, or a worker's share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from auction_core import DataError
from auction_core.text import Tokenizer
from featurizers.dictionary.pairs import PairTable
from featurizers.dictionary.resources import Resources
from featurizers.dictionary.sources import (
    Batch,
)
from featurizers.dictionary.spool import spool


@contextmanager
def scratch_folder() -> Iterator[Path]:
    try:
        with TemporaryDirectory(prefix="auction-") as folder:
            yield Path(folder)
    except OSError as error:
        raise DataError(
            f"cannot keep temporary files in {gettempdir()}: {error.strerror or error}; "
            "set TMPDIR to a folder with more room"
        ) from error


class LocalText:
    """Text that this process reads."""

    def __init__(
        self, streams: Iterable[Iterable[Batch]], tokenizer: Tokenizer, resources: Resources
    ) -> None:
        self._streams, self._tokenizer, self._resources = streams, tokenizer, resources

    def tally(self, folder: Path) -> list[Path]:
        self._segments = spool(self._streams, folder, self._tokenizer, self._resources)
        return [segment.tally for segment in self._segments]

    def add_pairs(self, table: PairTable) -> None:
        for segment in self._segments:
            table.add_segment(segment)
            segment.numbers.unlink()

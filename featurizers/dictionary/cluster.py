"""Counts on the workers of a Dask scheduler, one file to a task, with the local counting code.

A task keeps nothing between the two passes and returns exact integers. So Dask may run it again
anywhere when a worker is lost, and the total is the same.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from auction_core import AuctionError, ConfigError, connect, progress
from auction_core.text import Tokenizer
from featurizers.dictionary._polars import pl
from featurizers.dictionary.local import LocalText, scratch_folder
from featurizers.dictionary.pairs import Cells, PairTable
from featurizers.dictionary.resources import Resources
from featurizers.dictionary.settings import Settings
from featurizers.dictionary.sources import CorpusFile

_POLL_SECONDS = 5


@contextmanager
def cluster_text(
    address: str, files: list[CorpusFile], tokenizer: Tokenizer, resources: Resources
) -> Iterator["ClusterText"]:
    if any(file.path == "-" for file in files):
        raise ConfigError("a scheduler needs files that its workers can read, not standard input")
    with connect(address) as client:
        files = [replace(file, path=os.path.abspath(file.path)) for file in files]  # noqa: PTH100
        # Dask already runs a task on each of a worker's threads.
        yield ClusterText(client, files, tokenizer, replace(resources, threads=1))


class ClusterText:
    """Files that the workers read, at the same paths as here."""

    def __init__(
        self, client: Any, files: list[CorpusFile], tokenizer: Tokenizer, resources: Resources
    ) -> None:
        self._client, self._files = client, files
        self._tokenizer, self._resources = tokenizer, resources

    def tally(self, folder: Path) -> list[Path]:
        paths: list[Path] = []
        for tallies in self._each_file("Counting words", _tally_file):
            for tally in tallies:
                paths.append(folder / f"worker-{len(paths)}.parquet")
                paths[-1].write_bytes(tally)
        return paths

    def add_pairs(self, table: PairTable) -> None:
        # As a task's result it is sent once and, unlike scattered data, outlives any worker.
        vocabulary = self._client.submit(pl.DataFrame.clone, table.vocabulary, pure=False)
        for bands in self._each_file("Counting contexts", _count_file, vocabulary, table.settings):
            for cells, counts in bands:
                table.add(cells, counts)

    def _each_file(self, description: str, task: Callable[..., Any], *shared: Any) -> Iterator[Any]:
        from distributed import CancelledError, KilledWorker

        arguments = (self._tokenizer, self._resources, *shared)
        futures = deque(
            self._client.submit(task, file, *arguments, pure=False) for file in self._files
        )
        with progress(description, total=len(futures)) as advance:
            for file in self._files:
                try:
                    result = self._result_of(futures.popleft())
                except (CancelledError, KilledWorker, OSError) as error:
                    raise AuctionError(f"the cluster failed on {file.path}: {error}") from error
                yield result
                advance()

    def _result_of(self, future: Any) -> Any:
        """Dask would wait for ever once the last worker is lost."""
        while True:
            try:
                return future.result(timeout=_POLL_SECONDS)
            except TimeoutError:
                if future.status == "error":
                    raise
                with connect(self._client):  # It gives up if no worker comes.
                    continue


def _tally_file(file: CorpusFile, tokenizer: Tokenizer, resources: Resources) -> list[bytes]:
    with scratch_folder() as folder:
        return [path.read_bytes() for path in LocalText([file], tokenizer, resources).tally(folder)]


def _count_file(
    file: CorpusFile,
    tokenizer: Tokenizer,
    resources: Resources,
    vocabulary: pl.DataFrame,
    settings: Settings,
) -> list[Cells]:
    with scratch_folder() as folder:
        text = LocalText([file], tokenizer, resources)
        text.tally(folder)
        table = PairTable(folder, vocabulary, settings, resources)
        text.add_pairs(table)
        return list(table.totals())

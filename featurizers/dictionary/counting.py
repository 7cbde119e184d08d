"""Counts a corpus in two passes: one to choose the words, and one for their contexts."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol, get_args

import numpy as np

from auction_core import ConfigError, DataError
from auction_core.text import Tokenizer
from featurizers.dictionary._polars import pl
from featurizers.dictionary.counts import Counts
from featurizers.dictionary.local import LocalText, scratch_folder
from featurizers.dictionary.pairs import PairTable, combine
from featurizers.dictionary.resources import Resources
from featurizers.dictionary.settings import Format, Settings, check_choice
from featurizers.dictionary.sources import (
    CorpusFile,
    Sources,
    is_archive,
    separate,
    token_batches,
)
from featurizers.dictionary.svd import bytes_to_factor
from featurizers.dictionary.vocabulary import STATISTICS, most_frequent, positions, tally_frame


class Contribution(Protocol):
    """Some part of the corpus, asked first for its words and then for its pairs."""

    def tally(self, folder: Path) -> list[Path]:
        """Write tables of words and their STATISTICS into `folder`."""

    def add_pairs(self, table: PairTable) -> None: ...


def count(
    sources: Sources,
    settings: Settings,
    tokenizer: Tokenizer,
    resources: Resources,
    *,
    format: Format | None = None,
    encoding: str | None = None,
    scheduler: str | None = None,
    to_factor: bool = False,
) -> Counts:
    """Count text, n-grams and saved counts together. No result depends on their order.

    With `to_factor`, the table leaves room in the budget for the SVD.
    """
    if format is not None:
        check_choice("format", format, get_args(Format))
    paths, sentences = separate(sources)
    saved = {path: SavedCounts(path, settings, tokenizer) for path in paths if is_archive(path)}
    files = [CorpusFile(path, format, encoding) for path in paths if path not in saved]
    with ExitStack() as stack:
        if scheduler is None:
            streams = files if sentences is None else [token_batches(sentences)]
            text: Contribution = LocalText(streams, tokenizer, resources)
        elif sentences is None:
            from featurizers.dictionary.cluster import cluster_text

            text = stack.enter_context(cluster_text(scheduler, files, tokenizer, resources))
        else:
            raise ConfigError("a scheduler needs files that its workers can read, not token lists")
        folder = stack.enter_context(scratch_folder())
        return _count([*saved.values(), text], folder, settings, tokenizer, resources, to_factor)


def _count(
    parts: list[Contribution],
    folder: Path,
    settings: Settings,
    tokenizer: Tokenizer,
    resources: Resources,
    to_factor: bool,
) -> Counts:
    tallies = [tally for part in parts for tally in part.tally(folder)]
    vocabulary = most_frequent(tallies, settings.vocabulary, resources) if tallies else None
    if vocabulary is None or vocabulary.is_empty():
        raise DataError("there is no text to count: the sources hold no words")
    table = PairTable(folder, vocabulary, settings, resources)
    for part in parts:
        part.add_pairs(table)
    svd = bytes_to_factor(len(vocabulary), settings.rank) if to_factor else 0
    cells, values, floor = table.finish(resources.cells(len(vocabulary), svd))
    return Counts(
        words=vocabulary["word"].to_list(),
        statistics=vocabulary.select(STATISTICS).to_numpy(),
        cells=cells,
        values=values,
        window=settings.window,
        positional=settings.positional,
        tokenizer=tokenizer,
        floor=floor,
    )


class SavedCounts:
    """A file of counts. It is loaded for each pass, so that only one is in memory at a time."""

    def __init__(self, path: str, settings: Settings, tokenizer: Tokenizer) -> None:
        self._path = path
        self._wanted = _options(settings.positional, settings.window, tokenizer)

    def tally(self, folder: Path) -> list[Path]:
        counts = Counts.load(self._path)
        found = _options(counts.positional, counts.window, counts.tokenizer)
        if found != self._wanted:
            raise ConfigError(
                f"{self._path} was counted with {found}, but this run has {self._wanted}"
            )
        if counts.floor > 1:
            logging.getLogger("auction").info(
                "%s lacks the pairs with a count below %d.", self._path, counts.floor
            )
        path = folder / f"saved-{id(self)}.parquet"
        tally_frame(counts.words, counts.statistics).write_parquet(path)
        return [path]

    def add_pairs(self, table: PairTable) -> None:
        counts = Counts.load(self._path)
        rows = positions(pl.Series(counts.words), table.words).astype(np.int64)
        step = table.resources.pairs
        for start in range(0, len(counts.cells), step):
            shape = (len(rows), counts.blocks, len(rows))
            first, block, second = np.unravel_index(counts.cells[start : start + step], shape)
            first, second = rows[first], rows[second]
            kept = (first >= 0) & (second >= 0)
            if not counts.positional:
                first, second = np.minimum(first, second), np.maximum(first, second)
            cells = (first * counts.blocks + block) * len(table.words) + second
            values = counts.values[start : start + step].astype(np.int64)
            table.add(*combine(cells[kept], values[kept]))


def _options(positional: bool, window: int, tokenizer: Tokenizer) -> str:
    """The options that decide what is counted, as the command line spells them."""
    return (
        f"--preset {'syntax' if positional else 'meaning'} --window {window}"
        + " --keep-case" * (not tokenizer.lowercase)
        + " --keep-digits" * (not tokenizer.fold_digits)
    )

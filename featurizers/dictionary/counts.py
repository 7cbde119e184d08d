"""A finished table of counts, which can be saved and later counted again with more text."""

from dataclasses import dataclass

import numpy as np

from auction_core.files import read_archive, write_archive
from auction_core.text import Tokenizer
from featurizers.dictionary import storage
from featurizers.dictionary.sources import PathLike

_KIND, _VERSION = "counts", 1


@dataclass(frozen=True, eq=False)
class Counts:
    """Words in falling order of count, and how often each pair of them occurs.

    `statistics` is (words, 4), as in `vocabulary.STATISTICS`. `cells` and `values` are the sparse
    table, as `pairs` describes it. Counts below `floor` are left out.
    """

    words: list[str]
    statistics: np.ndarray
    cells: np.ndarray
    values: np.ndarray
    window: int
    positional: bool
    tokenizer: Tokenizer
    floor: int

    @property
    def blocks(self) -> int:
        return self.window if self.positional else 1

    def save(self, path: PathLike) -> None:
        meta = {
            "window": self.window,
            "positional": self.positional,
            "floor": self.floor,
            "tokenizer": storage.describe_tokenizer(self.tokenizer),
        }
        arrays = {
            "words": storage.pack_words(self.words),
            "statistics": self.statistics,
            "cells": self.cells,
            "values": self.values.astype(np.min_scalar_type(self.values.max(initial=0))),
        }
        write_archive(path, kind=_KIND, version=_VERSION, meta=meta, arrays=arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Counts":
        meta, arrays, _ = read_archive(path, kind=_KIND, version=_VERSION)
        with storage.checked_contents(path):
            counts = cls(
                words=storage.unpack_words(arrays["words"]),
                statistics=arrays["statistics"].astype(np.int64, casting="safe"),
                cells=arrays["cells"].astype(np.int64, casting="safe", copy=False),
                values=arrays["values"],
                window=int(meta["window"]),
                positional=bool(meta["positional"]),
                tokenizer=storage.restore_tokenizer(meta["tokenizer"]),
                floor=int(meta["floor"]),
            )
            size, cells = len(counts.words), counts.cells
            storage.require(counts.statistics.shape == (size, 4), "words and statistics")
            storage.require(cells.shape == counts.values.shape == (cells.size,), "cells and counts")
            inside = cells.min(initial=0) >= 0 and cells.max(initial=0) < counts.blocks * size**2
            storage.require(inside, "cells and words")
        return counts

"""From counts to the contents of a dictionary."""

import logging
import warnings
from collections.abc import Callable

from threadpoolctl import threadpool_limits

from auction_core import AuctionWarning
from featurizers.dictionary.contents import DictionaryArrays, case_shares
from featurizers.dictionary.counts import Counts
from featurizers.dictionary.matrix import ContextMatrix, blocks_of
from featurizers.dictionary.quantized import Quantized, unit_rows
from featurizers.dictionary.resources import Resources
from featurizers.dictionary.settings import Settings
from featurizers.dictionary.svd import bytes_to_factor, factor


def build(
    count: Callable[[], Counts], settings: Settings, resources: Resources, *, sides: bool
) -> DictionaryArrays:
    """Count and factor. The counts are made here, so that they can be freed once scaled."""
    counts = count()
    words, statistics, tokenizer = tuple(counts.words), counts.statistics, counts.tokenizer
    peak = resources.peak(len(words), bytes_to_factor(len(words), settings.rank), len(counts.cells))
    if peak > 1.001 * resources.memory:
        message = (
            f"{len(words):,} words at rank {settings.rank} will take about {peak:.1f} GB, over the "
            f"budget of {resources.memory:g}; lower --vocabulary or --rank, or raise --memory"
        )
        warnings.warn(message, AuctionWarning, stacklevel=3)
    blocks = blocks_of(counts)
    del counts
    matrix = ContextMatrix(blocks, settings, resources)
    del blocks
    with threadpool_limits(resources.workers):
        spectrum, aspects = factor(matrix, settings.rank, sides=sides and settings.positional)
    del matrix
    if len(spectrum) < settings.rank:
        logging.getLogger("auction").info(
            "The text supports a dictionary of rank %d, not %d.", len(spectrum), settings.rank
        )
    aspects["word"] *= spectrum ** (settings.weight - 1)
    for vectors in aspects.values():
        # A word that never stood beside another is taken to be a typical one.
        isolated = ~unit_rows(vectors).any(axis=1)
        vectors[isolated] = unit_rows(vectors.mean(axis=0, keepdims=True))
    return DictionaryArrays(
        words=words,
        counts=statistics[:, 0].copy(),
        case=case_shares(*statistics.T[1:]),
        aspects={name: Quantized.of(vectors, settings.bits) for name, vectors in aspects.items()},
        spectrum=spectrum,
        tokenizer=tokenizer,
    )

"""Chooses the most frequent words, exactly, from tallies that need not fit in memory together."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from auction_core.text import Tokenizer
from featurizers.dictionary._polars import pl
from featurizers.dictionary.resources import Resources

STATISTICS = ("count", "inside", "capitalized", "upper")
"""Occurrences; those not first in a sentence; and of those, the ones as "Word" or as "WORD"."""


def tally_tokens(
    tokens: list[str], counts: np.ndarray, inside: np.ndarray, tokenizer: Tokenizer
) -> pl.DataFrame:
    """For each token as written, a row with its normalised `word` and the STATISTICS."""
    written = pl.Series(tokens)
    capitalized = written.str.contains(r"^\p{Lu}").to_numpy()
    upper = capitalized & ~written.str.contains(r"\p{Ll}").to_numpy()
    columns = (counts, inside, inside * capitalized, inside * upper)
    return tally_frame(tokenizer.normalize(tokens), np.column_stack(columns))


def tally_frame(words: Sequence[str], statistics: np.ndarray) -> pl.DataFrame:
    columns = dict(zip(STATISTICS, statistics.T, strict=True))
    return pl.DataFrame({"word": pl.Series(words, dtype=pl.String), **columns})


def most_frequent(tallies: list[Path], size: int, resources: Resources) -> pl.DataFrame:
    """The summed rows of the `size` commonest words, with ties in alphabetical order."""
    rows = pl.scan_parquet(tallies, glob=False).filter(pl.col("count") > 0)
    shares = 1 + rows.select(pl.len()).collect().item() // max(resources.strings // 4, 1)
    best = rows.clear().collect()
    for share in range(shares):
        summed = rows.filter(pl.col("word").hash() % shares == share).group_by("word").sum()
        best = pl.concat([best, summed.collect(engine="streaming")])
        best = best.sort("count", "word", descending=[True, False]).head(size)
    return best


def positions(words: pl.Series, vocabulary: pl.Series) -> np.ndarray:
    """The index of each word in `vocabulary`, or -1."""
    indices = np.arange(len(vocabulary), dtype=np.int32)
    return words.replace_strict(vocabulary, indices, default=-1).to_numpy().astype(np.int32)

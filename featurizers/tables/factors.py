"""Factors: text columns whose values repeat."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from pydantic import Field

from auction_core import Feature, View
from auction_core.transforms import OneHot
from featurizers.tables._tabular import TEXT, OfColumns


def levels(
    column: Feature, values: np.ndarray, min_count: int = 2, *, baseline: bool = False
) -> Feature | None:
    """An indicator for each level that is common enough, the commonest first.

    Of two levels that cover every row, the commoner is the baseline and has none. With
    `baseline`, so is the commonest of any number, as a comparison with a rare one is vague.
    """
    counts = Counter(
        {k: rows for k, rows in Counter(values.tolist()).items() if isinstance(k, str)}
    )
    ranked = sorted(counts, key=lambda level: (-counts[level], level))
    if (len(ranked) <= 2 and counts.total() == len(values)) or (baseline and len(ranked) > 1):
        ranked = ranked[1:]
    kept = tuple(level for level in ranked if counts[level] >= min_count)
    if not kept:
        return None
    block = OneHot(levels=kept).of(column)
    return block if len(kept) > 1 else block.named(f"[{column.name} = {kept[0]}]")


class Factors(OfColumns):
    """For each text column, a sparse block with an indicator for each level.

    The expert `raw` offers the levels one at a time, or with `bundle: whole` as one term.
    """

    kind = "factors"
    min_count: int = Field(default=2, ge=1)
    """Levels with fewer training rows join the baseline."""

    def features(self, view: View) -> Iterator[Feature]:
        for column, values in self._chosen(view, TEXT):
            if (block := levels(column, values, self.min_count)) is not None:
                yield block


COMPONENTS = (Factors,)

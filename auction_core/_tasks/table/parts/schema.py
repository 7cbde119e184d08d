"""The ranges, levels and gaps of all the rows, where a model's schema has those of the sample."""

from collections.abc import Collection
from typing import Any

import numpy as np

from auction_core._distributed.partition import Partition
from auction_core._distributed.pool import Pool
from auction_core._formats.tables.cells import is_missing
from auction_core._model.parts import Schema


def of_all_rows(schema: Schema, pool: Pool) -> Schema:
    found = pool.each(_survey, list(schema.ranges), list(schema.levels), schema.complete)
    ranges = {}
    for name in schema.ranges:
        ends = [end for own, _, _ in found for end in own[name]]
        ranges[name] = float(np.nanmin(ends)), float(np.nanmax(ends))
    levels = {
        name: sorted({level for _, own, _ in found for level in own[name]} - {None})
        for name in schema.levels
    }
    complete = tuple(name for name in schema.complete if all(name in own for *_, own in found))
    return schema.model_copy(update={"ranges": ranges, "levels": levels, "complete": complete})


def _survey(
    part: Partition, numbers: Collection[str], factors: Collection[str], complete: Collection[str]
) -> tuple[dict[str, Any], dict[str, Any], set[str]]:
    ends = {name: (np.fmin.reduce(part[name]), np.fmax.reduce(part[name])) for name in numbers}
    filled = {n for n in complete if not is_missing(getattr(part[n], "levels", part[n])).any()}
    return ends, {name: part[name].levels.tolist() for name in factors}, filled

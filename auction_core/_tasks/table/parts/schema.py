"""The ranges and the levels of all the rows, where a model's schema has those of the sample."""

from collections.abc import Collection
from typing import Any

import numpy as np

from auction_core._distributed.pool import Pool
from auction_core._distributed.spool import Partition
from auction_core._model.parts import Schema


def of_all_rows(schema: Schema, pool: Pool) -> Schema:
    found = pool.each(_survey, list(schema.ranges), list(schema.levels))
    ranges = {}
    for name in schema.ranges:
        ends = [end for own, _ in found for end in own[name]]
        ranges[name] = float(np.nanmin(ends)), float(np.nanmax(ends))
    levels = {
        name: sorted({level for _, own in found for level in own[name]} - {None})
        for name in schema.levels
    }
    return schema.model_copy(update={"ranges": ranges, "levels": levels})


def _survey(
    part: Partition, numbers: Collection[str], factors: Collection[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    ends = {name: (np.fmin.reduce(part[name]), np.fmax.reduce(part[name])) for name in numbers}
    return ends, {name: part[name].levels.tolist() for name in factors}

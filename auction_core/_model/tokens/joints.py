"""Hash tables of the combinations, such as pairs of words, that have weights."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from auction_core._api.feature import Feature
from auction_core._model.tokens.loops import PROBES, SCATTER
from auction_core._model.tokens.sums import Share, bounded, unshifted


def tables_of(
    terms: Mapping[Feature, list[Share]], width: int, column_of: Callable[[Feature], int]
) -> tuple[np.ndarray, ...]:
    """The last five arguments of `loops.add_joints`.

    joints    for each: its first and its last digit, its base, the shift that leaves a cell's hash,
              and its first bucket
    digits    an offset, and a column of the words' numbers
    buckets   the cells whose hash is h lie from `buckets[h]` to `buckets[h + 1]`
    cells     a cell, and its row of `weights`. Spare ones follow each joint's, for probes to reach.
    weights   row 0 is zero
    """
    weights = np.zeros((1 + sum(feature.width for feature in terms), width), np.float32)
    digits: list[tuple[int, int]] = []
    joints, buckets, cells = [], [], []
    first_row, first_bucket, first_cell = 1, 0, 0
    for feature, shares in terms.items():
        joint: Any = feature.transform
        for column, own in shares:
            weights[first_row : first_row + len(own), column : column + own.shape[1]] += own
        keys = joint.cells.astype(np.int64).reshape(feature.width)
        shift = 63 - len(keys).bit_length()
        hashes = ((keys * SCATTER).view(np.uint64) >> np.uint64(shift)).astype(np.int64)
        order, sizes = np.argsort(hashes), np.bincount(hashes, minlength=1 << 64 - shift)
        span = len(digits), len(digits) + len(feature.inputs)
        joints.append((*span, joint.base, shift, first_bucket))
        digits += [(bounded(at), column_of(which)) for at, which in map(unshifted, feature.inputs)]
        buckets.append(first_cell + np.append(0, sizes.cumsum()))
        cells.append(
            np.pad(np.column_stack([keys[order], first_row + order]), [(0, PROBES), (0, 0)])
        )
        first_row += len(keys)
        first_bucket += len(buckets[-1])
        first_cell += len(cells[-1])
    whole = joints, digits, np.concatenate(buckets), np.concatenate(cells)
    return *(np.ascontiguousarray(part, np.int64) for part in whole), weights

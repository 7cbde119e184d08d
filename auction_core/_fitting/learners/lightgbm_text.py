"""Reads the text in which LightGBM writes a model."""

import numpy as np

from auction_core._recipes.trees import Trees

_BY_LEVELS = 1  # the bit of `decision_type` that marks a split on a set of levels


def trees_from(
    text: str, width: int, levels: int, signs: tuple[int, ...], gains: np.ndarray
) -> Trees:
    """`levels` is one more than the highest code of any level."""
    blocks = text.partition("end of trees")[0].split("\nTree=")[1:]
    trees = [
        dict(line.split("=") for line in block.splitlines() if "=" in line) for block in blocks
    ]

    def joined(key: str, dtype: type) -> np.ndarray:
        return np.fromstring(" ".join(tree[key] for tree in trees).strip(), dtype, sep=" ")

    sizes = joined("num_leaves", np.int32)
    first_leaf = np.cumsum(sizes, dtype=np.int32) - sizes
    first_split = first_leaf - np.arange(len(trees), dtype=np.int32)
    to_splits, to_leaves = np.repeat(first_split, sizes - 1), np.repeat(first_leaf, sizes - 1)
    left, right = (
        np.where((child := joined(key, np.int32)) >= 0, child + to_splits, child - to_leaves)
        for key in ("left_child", "right_child")
    )
    by_levels = joined("decision_type", np.int32) & _BY_LEVELS > 0
    members = [row for tree in trees for row in _sets(tree, levels)]
    return Trees(
        width=width,
        roots=np.where(sizes > 1, first_split, -1 - first_leaf),
        scores=np.arange(len(trees), dtype=np.int32) % width,
        reads=joined("split_feature", np.int32),
        thresholds=np.where(by_levels, 0.0, joined("threshold", float)),
        sets=np.where(by_levels, np.cumsum(by_levels, dtype=np.int32) - 1, np.int32(-1)),
        members=np.array(members, bool).reshape(-1, levels),
        left=left,
        right=right,
        leaves=joined("leaf_value", float),
        signs=signs,
        gains=gains,
    )


def no_trees(width: int, signs: tuple[int, ...]) -> Trees:
    """What is grown where no input can be split, which LightGBM takes for an error."""
    splits = ("left_child", "right_child", "decision_type", "split_feature", "threshold")
    leaf = "\n".join(["\nTree=0", "num_leaves=1", "leaf_value=0", *(f"{key}=" for key in splits)])
    return trees_from(leaf * width, width, 1, signs, np.zeros(len(signs)))


def _sets(tree: dict[str, str], levels: int) -> list[np.ndarray]:
    """The levels that go left at each of a tree's splits on levels, in order. They come as bits."""
    if "cat_boundaries" not in tree:
        return []
    edges = np.array(tree["cat_boundaries"].split(), int)
    words = np.split(np.array(tree["cat_threshold"].split(), "<u4"), edges[1:-1])
    return [np.unpackbits(word.view(np.uint8), count=levels, bitorder="little") for word in words]

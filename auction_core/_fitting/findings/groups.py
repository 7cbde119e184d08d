"""Near copies as nested groups, and the finest list of them that a false-discovery rate allows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from auction_core._fitting.findings.expansions import Candidate

_CUTS = (0.8, 0.88, 0.95)
"""The mean likeness within a group, from the widest groups to the narrowest."""
_ROWS = 2_000


@dataclass(frozen=True)
class Group:
    members: tuple[int, ...]
    """Positions among the candidates."""
    children: tuple["Group", ...] = ()


def groups_of(candidates: Sequence[Candidate]) -> list[Group]:
    """The widest groups, by average linkage. No response is used. Forced columns are in none."""
    free = np.array([at for at, one in enumerate(candidates) if not one.forced], np.intp)
    if len(free) < 2:
        return [Group((at,)) for at in free.tolist()]
    alike = likeness([candidates[at] for at in free])
    tree = hierarchy.linkage(squareform(1 - alike, checks=False), "average")
    levels = [hierarchy.fcluster(tree, 1 - cut, "distance") for cut in _CUTS]
    levels.append(np.arange(len(free)))

    def split(places: np.ndarray, depth: int) -> Iterator[Group]:
        for label in dict.fromkeys(levels[depth][places].tolist()):
            own = places[levels[depth][places] == label]
            children = tuple(split(own, depth + 1)) if len(own) > 1 else ()
            yield children[0] if len(children) == 1 else Group(tuple(free[own].tolist()), children)

    return list(split(np.arange(len(free)), 0))


def likeness(candidates: Sequence[Candidate]) -> np.ndarray:
    """For each pair, the multiple correlation of one with the curves or levels of the other,
    whichever way is higher. So a square is like its root, and a code is like its factor."""
    values = [one.aspects[0] for one in candidates]
    count = values[0].block.shape[1]
    rows = np.sort(np.random.default_rng(0).permutation(count)[:_ROWS])
    bases = [_orthonormal(value.block[: value.tested, rows]) for value in values]
    mains = [
        basis if value.ranks is None else _orthonormal(value.ranks[None, rows])
        for value, basis in zip(values, bases, strict=True)
    ]
    widths, sizes = np.array([len(b) for b in bases]), np.array([len(m) for m in mains])
    squares = np.square(np.vstack(bases) @ np.vstack(mains).T)
    shares = np.add.reduceat(squares, np.cumsum(widths) - widths, axis=0)
    shares = 1 - (1 - shares) * (len(rows) - 1) / np.maximum(len(rows) - 1 - widths, 1)[:, None]
    for at, value in enumerate(values):
        if value.codes is not None:
            shares[at] = [_explained(main, value.codes[rows]) for main in np.vstack(mains)]
    shares = np.add.reduceat(shares, np.cumsum(sizes) - sizes, axis=1) / sizes
    rules = np.array([one.inputs is not None for one in candidates])
    return np.sqrt(np.maximum(shares, shares.T).clip(0, 1)) * (rules == rules[:, None])


def _orthonormal(block: np.ndarray) -> np.ndarray:
    block = block - block.mean(axis=1, keepdims=True)
    sizes, axes = np.linalg.eigh(block @ block.T)
    return (axes / np.sqrt(np.maximum(sizes, 1e-6))).T @ block


def _explained(unit: np.ndarray, codes: np.ndarray) -> float:
    """The adjusted R² of a centred vector of length 1 on a factor."""
    sizes = np.bincount(codes)
    share = (np.square(np.bincount(codes, unit)) / np.maximum(sizes, 1)).sum()
    return float(1 - (1 - share) * (len(codes) - 1) / max(len(codes) - np.count_nonzero(sizes), 1))


def finest(
    widest: Sequence[Group], p_values: Mapping[Group, float], offered: int, rate: float
) -> tuple[list[Group], dict[Group, float]]:
    """The confirmed groups with no confirmed group inside them, and each tested group's q-value.

    A group of k passes at the level t if its p-value is at most k t and the group around it has
    passed. The widest null groups share no column, so at most `offered` t of them pass on average.
    t is the highest level at which that is at most `rate` times the length of the list. With no
    groups, this is Benjamini and Hochberg's rule.
    """
    levels: dict[Group, float] = {}
    lengthening: list[float] = []

    def visit(groups: Sequence[Group], floor: float, *, nested: bool) -> None:
        own = {g: max(p_values[g] / len(g.members), floor) for g in groups if g in p_values}
        levels.update(own)
        # The first of a group's children to pass only takes its place on the list.
        lengthening.extend(sorted(own.values())[nested:])
        for group, level in own.items():
            visit(group.children, level, nested=True)

    visit(widest, 0.0, nested=False)
    ordered = np.sort(list(levels.values()))
    rates = offered * ordered / np.searchsorted(np.sort(lengthening), ordered, side="right")
    rates = np.minimum.accumulate(rates[::-1])[::-1].clip(max=1)
    q_values = {g: float(rates[np.searchsorted(ordered, level)]) for g, level in levels.items()}
    passed = [group for group, q_value in q_values.items() if q_value <= rate]
    return [group for group in passed if not set(group.children).intersection(passed)], q_values

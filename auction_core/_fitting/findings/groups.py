"""Near copies as nested groups, and the finest list of them that a false-discovery rate allows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from auction_core._fitting.findings.expansions import Candidate

_CUTS = (0.85, 0.92, 0.97)
"""The mean likeness within a group, from the widest groups to the narrowest."""
_ROWS, _RIDGE = 2_000, 0.002
_ENOUGH, _GAIN, _MOST = 0.4, 1.15, 7
"""Rivals join while the share of a group's variance that is new is below the first, each raises
it by the second, and the columns number at most the third."""
_TRIALS = 6
_WIDER = 0.5  # the share of a group's level that goes to the claim with rivals

Members = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Group:
    members: Members
    """Positions among the candidates."""
    children: tuple["Group", ...] = ()
    rivals: tuple[int, ...] = ()
    """Others that together nearly make up the members, and so are left out of the controls. The
    claim is then that a member or a rival matters."""
    weight: float = 1.0
    """What the level of its test is multiplied by. The widest groups' sum to their members."""

    @property
    def everyone(self) -> tuple[int, ...]:
        return self.members + self.rivals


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
            members = tuple(free[own].tolist())
            yield children[0] if len(children) == 1 else Group(members, children, weight=len(own))

    return list(_with_rivals(list(split(np.arange(len(free)), 0)), candidates))


def _with_rivals(groups: list[Group], candidates: Sequence[Candidate]) -> Iterator[Group]:
    """A total is like none of its parts, yet nothing in it is new beside them all. Such a group
    gives a share of its level to a wider claim, which names the columns that explain it most."""
    values = [one.aspects[0] for one in candidates]
    rows = _sample(values[0].block.shape[1])
    curved = [min(value.tested, value.lines + 2) for value in values]
    widths = curved if 3 * sum(curved) < len(rows) else [value.lines for value in values]
    if 2 * sum(widths) > len(rows):
        yield from groups
        return
    owners = np.repeat(np.arange(len(values)), widths)
    lines = np.concatenate([np.arange(n) < v.lines for n, v in zip(widths, values, strict=True)])
    block = np.vstack([v.block[:n, rows] for n, v in zip(widths, values, strict=True)])
    block -= block.mean(axis=1, keepdims=True)
    columns = np.array([one.is_plain for one in candidates])
    block *= columns[owners, None]
    precision = np.linalg.inv(block @ block.T / len(rows) + _RIDGE * np.eye(len(block)))
    sets = [group.members for group in groups if columns[group.members[0]]]
    sets += [(at,) for members in sets if len(members) > 1 for at in members]
    terms = {members: np.flatnonzero(np.isin(owners, members)) for members in sets}
    shares = lines / np.bincount(owners, lines)[owners]
    for group in groups:
        rivals = _rivals(group.members, terms, shares, precision) if group.members in terms else []
        if not rivals:
            yield group
            continue
        wider: tuple[Group, ...] = ()
        for count in range(1, len(rivals) + 1):
            others = tuple(at for rival in rivals[:count] for at in rival)
            wider = (Group(group.members, wider, others, group.weight * _WIDER),)
        yield from (replace(group, weight=group.weight * (1 - _WIDER)), *wider)


def _rivals(
    members: Members, terms: Mapping[Members, np.ndarray], shares: np.ndarray, precision: np.ndarray
) -> list[Members]:
    """The columns or groups whose leaving the controls gives most back, for each column that
    leaves, to the variance of the members' lines. `shares` weighs the lines of one column."""
    weights = shares[terms[members]] / len(members)

    def new_share(out: np.ndarray) -> tuple[float, np.ndarray]:
        """Of the lines, given all terms that are not `out`; and a guess at each term's part."""
        covariance = np.linalg.inv(precision[np.ix_(out, out)])[: len(weights)]
        parts = weights @ np.square(covariance @ precision[out]) / precision.diagonal()
        return float(weights @ covariance.diagonal()), parts

    out, found, taken = terms[members], list[Members](), set(members)
    share, parts = new_share(out)
    while share < _ENOUGH:
        others = [o for o in terms if taken.isdisjoint(o) and len(taken) + len(o) <= _MOST]
        likely = sorted(others, key=lambda other: -parts[terms[other]].sum())[:_TRIALS]
        trials = {other: new_share(np.r_[out, terms[other]]) for other in likely}
        gains = {
            o: (new / share) ** (1 / len(o))
            for o, (new, _) in trials.items()
            if new > _GAIN * share
        }
        if not gains:
            break
        found.append(best := max(gains, key=gains.__getitem__))
        taken.update(best)
        out, (share, parts) = np.r_[out, terms[best]], trials[best]
    return found


def _sample(count: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(count)[:_ROWS])


def likeness(candidates: Sequence[Candidate]) -> np.ndarray:
    """For each pair, the multiple correlation of one with the curves or levels of the other,
    whichever way is higher. So a square is like its root, and a code is like its factor."""
    values = [one.aspects[0] for one in candidates]
    rows = _sample(values[0].block.shape[1])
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
    # A rule is like its columns, and an entity like whatever belongs to it, yet they stay apart.
    sorts = np.array([int(one.inputs is None) + one.is_plain for one in candidates])
    return np.sqrt(np.maximum(shares, shares.T).clip(0, 1)) * (sorts == sorts[:, None])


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
    """The list of findings, which share no column, and the q-value of each group that was tested.

    A group passes at the level t if its p-value is at most its weight times t, and the group around
    it has passed. So at most `offered` t of the widest null groups pass on average. The list holds
    the narrowest that pass, and t is the highest level at which `offered` t is at most `rate` times
    its length. With no groups, this is Benjamini and Hochberg's rule.
    """
    levels: dict[Group, float] = {}

    def visit(groups: Sequence[Group], floor: float) -> None:
        for group in filter(p_values.__contains__, groups):
            levels[group] = max(p_values[group] / group.weight, floor)
            visit(group.children, levels[group])

    visit(widest, 0.0)
    narrowest = sorted(levels, key=lambda group: (len(group.everyone), p_values[group]))

    def listed(level: float) -> list[Group]:
        found, taken = [], set[int]()
        for group in narrowest:
            if levels[group] <= level and taken.isdisjoint(group.everyone):
                found.append(group)
                taken.update(group.everyone)
        return found

    ordered = np.unique(list(levels.values()))
    rates = np.array([offered * level / len(listed(level)) for level in ordered])
    rates = np.minimum.accumulate(rates[::-1])[::-1].clip(max=1)
    q_values = {g: float(rates[np.searchsorted(ordered, level)]) for g, level in levels.items()}
    return listed(ordered[rates <= rate].max(initial=-1)), q_values

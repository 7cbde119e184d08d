"""The terms that controls are chosen from, side by side."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from auction_core._api.jit import jit
from auction_core._fitting.findings.expansions import Candidate, Expansion

_PARTNERS = 3  # the levels of a factor that take part in products
_IN_SURFACES = 4  # a number's line and first curves
_ROOM = 150  # for the terms that searches add
_RUN = 512  # rows whose sums stay in the cache


class Step(NamedTuple):
    line: int
    cut: float
    """The term is 1 where the line is above this."""


class Terms:
    """Every row of the candidates' expansions, and then products and steps that searches add."""

    def __init__(self, candidates: Sequence[Candidate], rows: np.ndarray | slice) -> None:
        self.rows = rows
        self._forced = [at for at, one in enumerate(candidates) if one.forced]
        self._entities = [at for at, one in enumerate(candidates) if one.entity is not None]
        blocks = [aspect.block[:, rows] for one in candidates for aspect in one.aspects]
        self._store = self.values = np.empty((0, blocks[0].shape[1]))
        """Shape (q, n)."""
        self._append(blocks)
        self.starts: list[list[int]] = []
        """For each candidate, the first term of each of its aspects."""
        self.partner_lines: list[tuple[str, Expansion, int]] = []
        """For each of `partners`: its column's name, its aspect, and its place there."""
        owners, lines, partners = list[int](), list[bool](), list[int]()
        for at, one in enumerate(candidates):
            self.starts.append([])
            for aspect in one.aspects:
                self.starts[at].append(start := len(owners))
                owners += [at] * len(aspect.block)
                lines += [row < aspect.lines for row in range(len(aspect.block))]
                if one.hopeful and one.is_plain and aspect.aspect != "gaps":
                    for line in range(min(aspect.lines, _PARTNERS)):
                        partners.append(start + line)
                        self.partner_lines.append((one.name, aspect, line))
        self.owners = np.array([owners, owners])
        """Shape (2, q): the candidates that each term is made of, which differ for a product."""
        self.lines = np.array(lines)
        """Marks the terms that a plain regression would have."""
        self.partners = np.array(partners, np.intp)
        """The terms that products and steps are made of."""
        curved = [len(aspect.block) > aspect.lines + 5 for _, aspect, _ in self.partner_lines]
        self.numbers = self.partners[np.array(curved, bool)]
        """Those among them that are the lines of numbers with many values."""
        self._pairs: dict[int, tuple[int, int]] = {}
        self.steps: dict[int, dict[int, float]] = {}
        """For the term of a line, the terms of its steps with their cuts."""

    @property
    def forced(self) -> np.ndarray:
        return self.of(self._forced) & self.lines

    @property
    def aside(self) -> np.ndarray:
        """Marks the terms of an entity, which are never controls."""
        return self.of(self._entities)

    @property
    def products(self) -> np.ndarray:
        return np.asarray(self.owners[0] != self.owners[1])

    def of(self, candidates: Sequence[int] | np.ndarray) -> np.ndarray:
        """Marks the terms that any of the candidates is in."""
        marked = np.zeros(len(self.starts), bool)
        marked[candidates] = True
        return np.asarray(marked[self.owners].any(axis=0))

    def numbers_of(self, candidates: np.ndarray) -> np.ndarray:
        return np.asarray(self.numbers[np.isin(self.owners[0, self.numbers], candidates)])

    def surfaces(self, terms: np.ndarray, most: int) -> list[tuple[int, int]]:
        """Around the first few products among the terms, the products of their columns' curves."""
        kin = {at + n: range(at, at + _IN_SURFACES) for at in self.numbers.tolist() for n in (0, 1)}
        pairs = [self._pairs[at] for at in terms.tolist() if at in self._pairs][:most]
        return [new for a, b in pairs for new in product(kin.get(a, [a]), kin.get(b, [b]))]

    def add(self, pairs: Sequence[tuple[int, int]], steps: Sequence[Step]) -> None:
        """The products of pairs of terms, and the steps, that are not here yet."""
        rows, ends = list[np.ndarray](), list[tuple[int, int]]()
        for first, second in sorted({(min(p), max(p)) for p in pairs} - {*self._pairs.values()}):
            self._pairs[len(self.values) + len(rows)] = first, second
            rows.append(self.values[first] * self.values[second])
            ends.append((first, second))
        for line, cut in steps:
            if cut not in (own := self.steps.setdefault(line, {})).values():
                own[len(self.values) + len(rows)] = cut
                rows.append(self.values[line] > cut)
                ends.append((line, line))
        if rows:
            self._append([row[None] for row in rows])
            self.owners = np.hstack([self.owners, self.owners[0, np.array(ends).T]])
            self.lines = np.pad(self.lines, (0, len(rows)))

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """`coefficients @ values`, for coefficients (t, q) that may be mostly zero."""
        used = np.flatnonzero(coefficients.any(axis=0))
        return np.asarray(_combined(coefficients.take(used, axis=1), used, self.values))

    def _append(self, blocks: Sequence[np.ndarray]) -> None:
        old, new = len(self.values), len(self.values) + sum(map(len, blocks))
        if new > len(self._store):
            self._store = np.empty((new + _ROOM, self.values.shape[1]))
            self._store[:old] = self.values
        np.concatenate(blocks, out=self._store[old:new])
        self.values = self._store[:new]


@jit(fastmath={"contract"})
def _combined(weights: np.ndarray, used: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`weights @ values[used]`. For so few sums, BLAS would spend most of its time on copies."""
    targets, count = weights.shape
    out = np.zeros((targets, values.shape[1]))
    for start in range(0, values.shape[1], _RUN):
        run = slice(start, start + _RUN)
        for at in range(0, count - 3, 4):
            a, b = values[used[at], run], values[used[at + 1], run]
            c, d = values[used[at + 2], run], values[used[at + 3], run]
            for k in range(0, targets - 1, 2):  # Two sums share the reading of four terms.
                first, second = out[k, run], out[k + 1, run]
                p, q, r, s = weights[k, at : at + 4]
                t, u, v, w = weights[k + 1, at : at + 4]
                for i in range(len(a)):
                    of_a, of_b, of_c, of_d = a[i], b[i], c[i], d[i]
                    first[i] = first[i] + p * of_a + q * of_b + r * of_c + s * of_d
                    second[i] = second[i] + t * of_a + u * of_b + v * of_c + w * of_d
            if targets % 2:
                last, (p, q, r, s) = out[-1, run], weights[-1, at : at + 4]
                for i in range(len(a)):
                    last[i] = last[i] + p * a[i] + q * b[i] + r * c[i] + s * d[i]
        for at in range(count - count % 4, count):
            for k in range(targets):
                own, a, p = out[k, run], values[used[at], run], weights[k, at]
                for i in range(len(a)):
                    own[i] += p * a[i]
    return out


class Levels:
    """Takes the weighted mean of each level of a factor away."""

    def __init__(self, codes: np.ndarray, weights: np.ndarray) -> None:
        self._codes = np.unique(codes, return_inverse=True)[1]
        self.totals = np.bincount(self._codes, weights)
        self._shares = weights / self.totals[self._codes]

    def means(self, values: np.ndarray) -> np.ndarray:
        """Shape (t, levels), for values (t, n)."""
        if len(self.totals) == 1:
            return values @ self._shares[:, None]
        places = np.arange(len(self._codes)), self._codes
        return np.asarray(values @ sparse.csr_array((self._shares, places)))

    def centred(self, values: np.ndarray) -> np.ndarray:
        means = self.means(values)
        return values - (means if len(self.totals) == 1 else means[:, self._codes])

"""A table in the making: a full grid of cells, which can lose terms and merge its cells."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from operator import add

import numpy as np

from auction_core._api.term import Term
from auction_core._model.tariff import Cell, RateTable, Span


@dataclass(frozen=True)
class Draft:
    name: str
    columns: tuple[str, ...]
    sides: tuple[list[Span], ...]
    """For each column, its bands or groups in order, and last the gap."""
    loadings: np.ndarray
    """Each cell's height in each term, of shape (size, terms) or (size, size, terms)."""
    terms: tuple[Term, ...]

    def table(self) -> RateTable:
        heights = self.loadings.reshape(-1, len(self.terms)).tolist()
        cells = zip(product(*self.sides), heights, strict=True)
        won = [(term.expert, term.round, term.p_value) for term in self.terms if term.expert]
        return RateTable(
            name=self.name,
            columns=self.columns,
            cells=tuple(Cell(spans=spans, loadings=tuple(own)) for spans, own in cells),
            won=won[0] if len(won) == len(self.terms) else None,
        )

    def keeping(self, kept: np.ndarray) -> "Draft":
        """With only the terms that a mask marks, and the cells that those tell apart."""
        terms = tuple(term for term, keep in zip(self.terms, kept, strict=True) if keep)
        draft = replace(self, terms=terms, loadings=self.loadings[..., kept])
        for at in range(len(self.sides)):
            draft = draft._collapsed(at)
        return draft

    def merged(self, scores: np.ndarray, information: np.ndarray, least: float) -> "Draft":
        """Merge the two most alike neighbours, while the square of their t-statistic is under
        `least`. Groups are neighbours in the order of their scores. A gap keeps its own cell."""
        if len(self.sides) > 1 or any(term.expert is None for term in self.terms):
            return self
        count, weights = len(scores) - 1, np.maximum(information, 1e-12)
        order = range(count) if self.sides[0][0].band else np.argsort(scores[:-1], kind="stable")
        runs = [[at] for at in order]
        while len(runs) > 2:
            means = [np.average(scores[run], weights=weights[run]) for run in runs]
            variances = 1 / np.array([weights[run].sum() for run in runs])
            squares = np.diff(means) ** 2 / (variances[1:] + variances[:-1])
            if squares[at := int(squares.argmin())] >= least:
                break
            runs[at : at + 2] = [runs[at] + runs[at + 1]]
        loadings = self.loadings.copy()
        for run in runs:
            # A gap with no effect of its own goes on scoring as the cell that it was like.
            like = [count] * any((self.loadings[at] == self.loadings[-1]).all() for at in run)
            loadings[run + like] = np.average(self.loadings[run], axis=0, weights=weights[run])
        return replace(self, loadings=loadings).keeping(_independent(loadings))

    def _collapsed(self, at: int) -> "Draft":
        side, slices = self.sides[at], np.moveaxis(self.loadings, at, 0)
        runs: dict[object, list[int]] = {}
        changes = 0
        for place, span in enumerate(side):
            changes += place > 0 and (slices[place] != slices[place - 1]).any()
            key: object = int(changes) if span.band else (slices[place] + 0.0).tobytes()
            alone = span.missing and (len(self.sides) == 1 or side[0].band)
            runs.setdefault(None if alone else key, []).append(place)
        spans = [reduce(add, (side[place] for place in run)) for run in runs.values()]
        sides = (*self.sides[:at], spans, *self.sides[at + 1 :])
        firsts = [run[0] for run in runs.values()]
        return replace(self, sides=sides, loadings=self.loadings.take(firsts, axis=at))


def _independent(loadings: np.ndarray) -> np.ndarray:
    """A mask of the terms that those before them, and a constant, do not span."""
    centred = loadings - loadings.mean(axis=0)
    scaled = centred / np.maximum(np.abs(loadings).max(axis=0), 1e-300)
    ranks = [np.linalg.matrix_rank(scaled[:, : at + 1], 1e-9) for at in range(scaled.shape[1])]
    return np.diff(ranks, prepend=0) > 0

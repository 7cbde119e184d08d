"""A table in the making: a full grid of cells, which can lose terms and merge its cells."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from operator import add

import numpy as np

from auction_core._model.tariff import Cell, RateTable, Span

# How far each kind of term is pulled towards zero, in standard errors. A number's bands lean on
# their neighbours, and so need less than a level or a corner does, which stands alone.
_OF_EDGES, _OF_TRENDS, _OF_LEVELS, _OF_CORNERS = 1.3, 1.3, 3.5, 4.5


@dataclass(frozen=True)
class Draft:
    name: str
    columns: tuple[str, ...]
    sides: tuple[list[Span], ...]
    """For each column, its bands or groups in order, and last the gap."""
    rows: np.ndarray
    """How many training rows each span of the first column has."""
    loadings: np.ndarray
    """Each cell's height in each won term, of shape (size, terms) or (size, size, terms)."""
    locked: np.ndarray
    """Which terms were forced in."""
    won: tuple[str, int, float] | None

    @property
    def size(self) -> int:
        return int(np.prod(self.loadings.shape[:-1]))

    def table(self, of_won: float, of_edges: float) -> RateTable:
        """A table of one column also gets a term for each edge or group, and one for its gap.
        The arguments multiply the usual penalties."""
        loadings, locked = self.loadings.reshape(self.size, -1), self.locked
        pulls = np.full(len(locked), of_won * _OF_CORNERS)
        if len(self.sides) == 1:
            own = np.eye(self.size)
            if self.sides[0][0].band:
                cuts, won, each = np.tri(self.size)[:, 1:-1], _OF_TRENDS, of_edges * _OF_EDGES
            else:
                cuts, won, each = own[:, :-1], _OF_LEVELS, of_won * _OF_LEVELS
            loadings = np.column_stack([loadings, cuts, own[:, -1]])
            pulls = np.repeat([of_won * won, each], [len(locked), cuts.shape[1] + 1])
            locked = np.pad(locked, (0, cuts.shape[1] + 1))
            # Until its own term says otherwise, a gap scores as the commonest cell does.
            like = np.flatnonzero(~locked[:-1] | (self.rows[-1] == 0))
            loadings[-1, like] = loadings[self.rows[:-1].argmax(), like]
        cells = zip(product(*self.sides), loadings.tolist(), strict=True)
        return RateTable(
            name=self.name,
            columns=self.columns,
            cells=tuple(Cell(spans=spans, loadings=tuple(own)) for spans, own in cells),
            penalties=tuple(np.where(locked, 0.0, pulls).tolist()),
            won=self.won,
        )

    def keeping(self, kept: np.ndarray) -> "Draft | None":
        """Of two columns: with the terms that a mask marks, and the cells that they tell apart."""
        draft = replace(self, loadings=self.loadings[..., kept], locked=self.locked[kept])
        return draft._collapsed(0)._collapsed(1) if kept.any() else None

    def merged(self, scores: np.ndarray, information: np.ndarray, least: float) -> "Draft | None":
        """Of one column: merge the most alike neighbours, while the square of their t-statistic is
        under `least`. Groups are neighbours in the order of their scores. A gap stays apart."""
        least, gap = 1e-12 if self.locked.any() else least, self.size - 1
        usual, weights = self.rows[:gap].argmax(), np.maximum(information, 1e-12)
        scores = np.where(self.rows > 0, scores, scores[usual])
        order = range(gap) if self.sides[0][0].band else np.argsort(scores[:gap], kind="stable")

        def squares(runs: list[list[int]]) -> np.ndarray:
            means = [np.average(scores[run], weights=weights[run]) for run in runs]
            variances = 1 / np.array([weights[run].sum() for run in runs])
            return np.diff(means) ** 2 / (variances[1:] + variances[:-1])

        runs = [[int(at)] for at in order if self.rows[at] or at == usual]
        next(run for run in runs if usual in run).extend(np.flatnonzero(self.rows[:gap] == 0))
        while len(runs) > 1 and (apart := squares(runs)).min() < least:
            at = int(apart.argmin())
            runs[at : at + 2] = [runs[at] + runs[at + 1]]
        if len(runs) == 1 and squares([*runs, [gap]]).item() < least:
            return None
        runs = [*sorted(runs, key=min), [gap]]
        heights = [np.average(self.loadings[run], axis=0, weights=weights[run]) for run in runs]
        rows = np.array([self.rows[run].sum() for run in runs])
        return replace(self, sides=(self._spans(0, runs),), rows=rows, loadings=np.array(heights))

    def _collapsed(self, at: int) -> "Draft":
        side, slices = self.sides[at], np.moveaxis(self.loadings, at, 0)
        runs: dict[object, list[int]] = {}
        changes = 0
        for place, span in enumerate(side):
            changes += int(place > 0 and (slices[place] != slices[place - 1]).any())
            if side[0].band:
                runs.setdefault(None if span.missing else changes, []).append(place)
            else:
                runs.setdefault(tuple(slices[place].ravel()), []).append(place)
        sides = (*self.sides[:at], self._spans(at, list(runs.values())), *self.sides[at + 1 :])
        firsts = [run[0] for run in runs.values()]
        return replace(self, sides=sides, loadings=self.loadings.take(firsts, axis=at))

    def _spans(self, at: int, runs: list[list[int]]) -> list[Span]:
        return [reduce(add, (self.sides[at][place] for place in run)) for run in runs]

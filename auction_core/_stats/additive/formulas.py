"""The intercept and the terms that are plain columns, each term with a penalty of its own."""

from collections.abc import Sequence

import numpy as np

from auction_core._distributed.rowwise import column_major, per_row, summed
from auction_core._stats.basis import weighted_gram

_UPDATES = 6
_MOST_PENALTY = 1e3  # per unit of weight


@per_row
def beside_ones(blocks: Sequence[np.ndarray], like: np.ndarray) -> np.ndarray:
    """A column of ones, as long as `like`, and then the blocks, in column-major order."""
    columns = np.empty((len(like), 1 + sum(block.shape[1] for block in blocks)), order="F")
    return np.concatenate([np.ones((len(like), 1)), *blocks], axis=1, out=columns)


@summed
def sizes_of(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's sum of absolute values, and its sum of squares."""
    absolute = np.array([np.abs(column).sum() for column in columns.T])
    return absolute, np.einsum("ij,ij->j", columns, columns)


class FormulaBlock:
    """Column 0 is the intercept. `values` are the coefficients of centred and scaled columns.

    A term's penalty is MacKay's fixed point of the marginal likelihood. For a column that is
    orthogonal to the rest, it multiplies the coefficient by 1 - 1/t^2.
    """

    constrained = False

    def __init__(
        self,
        blocks: Sequence[np.ndarray],
        shrunk: Sequence[bool],
        like: np.ndarray,
        width: int,
        ridge: float,
    ) -> None:
        """`like` is any array with a row for each row, and `width` the number of scores."""
        columns = beside_ones(blocks, like)
        self._centre = np.append(0.0, columns[:, 1:].mean(axis=0))
        columns -= self._centre
        # As in the auction's fit, an indicator's scale is about 1/2 however rare it is.
        spread, squares = sizes_of(columns)
        self._scale = np.divide(squares, spread, out=np.ones_like(spread), where=squares > 0)
        columns /= self._scale
        self._columns, self._ridge = columns, ridge
        self._live = np.arange(columns.shape[1])
        """The columns of the terms that are left. The others are cleared out now and then."""
        self.owners = np.repeat(np.arange(-1, len(blocks)), [1, *(b.shape[1] for b in blocks)])
        """The term of each column."""
        self._shrunk = np.append(np.array(shrunk, bool), False)[self.owners]
        self._penalties = np.where(self.owners < 0, 0.0, ridge)
        self.values = np.zeros((len(self.owners), width))
        self._inverse = np.empty((width, 0, 0))

    def dot(self, values: np.ndarray) -> np.ndarray:
        weights = np.zeros((values.shape[1], self._columns.shape[1]))
        weights[:, self._live] = values.T
        return (weights @ self._columns.T).T

    def transposed_dot(self, rows: np.ndarray) -> np.ndarray:
        return (rows.T @ self._columns).T[self._live]

    def penalised(self, values: np.ndarray) -> np.ndarray:
        return self._penalties[:, None] * values

    def preconditioned(self, gradient: np.ndarray) -> np.ndarray:
        return np.einsum("kij,jk->ik", self._inverse, gradient)

    def propose(
        self, residuals: np.ndarray, weights: np.ndarray, dispersion: float, *, tune: bool
    ) -> np.ndarray:
        """With `tune`, choose the penalties. Return the values that Newton's method asks for."""
        if len(self._live) < self._columns.shape[1]:
            self._columns = column_major(self._columns[:, self._live.tolist()])
            self._live = np.arange(len(self._live))
        gram = np.stack([weighted_gram(self._columns, own) for own in weights.T])
        right = self.transposed_dot(residuals) + np.einsum("kij,jk->ik", gram, self.values)
        mass = gram[:, 0, 0].mean()
        for remaining in reversed(range(1 + _UPDATES * (tune and bool(self._shrunk.any())))):
            self._inverse = np.linalg.inv(gram + np.diag(self._penalties + 1e-13 * mass))
            values = self.preconditioned(right)
            if remaining:
                variances = np.einsum("kii->i", self._inverse)
                freedom = self._by_term(len(gram) - self._penalties * variances)
                sizes = self._by_term(np.square(values).sum(axis=1))
                wanted = dispersion * freedom / np.maximum(sizes, 1e-300)
                wanted = np.clip(wanted, self._ridge, max(_MOST_PENALTY * mass, self._ridge))
                self._penalties = np.where(self._shrunk, wanted, self._penalties)
        return values

    def without(self, term: int) -> tuple[float, np.ndarray]:
        """The values with a term's at zero and the others making up for it, and the rise in
        twice the penalised loss that a quadratic would have."""
        own = np.flatnonzero(self.owners == term)
        across = self._inverse[:, :, own]
        pull = np.linalg.solve(across[:, own], self.values[own].T[:, :, None])
        rise = float(np.vdot(pull[:, :, 0], self.values[own].T))
        return rise, self.values - (across @ pull)[:, :, 0].T

    def rises(self, terms: Sequence[int]) -> np.ndarray:
        """The first result of `without` for each of some terms."""
        firsts = np.searchsorted(self.owners, terms)
        variances = self._inverse[:, firsts, firsts]
        found = (np.square(self.values[firsts]).T / variances).sum(axis=0)
        for at in np.flatnonzero(self.widths(terms) > 1).tolist():
            found[at] = self.without(terms[at])[0]
        return found

    def widths(self, terms: Sequence[int]) -> np.ndarray:
        return np.searchsorted(self.owners, terms, "right") - np.searchsorted(self.owners, terms)

    def remove(self, term: int) -> None:
        """Drop a term whose values are zero."""
        own, kept = self.owners == term, self.owners != term
        across = self._inverse[:, :, own]
        inverse = self._inverse - across @ np.linalg.solve(
            across[:, own], across.transpose(0, 2, 1)
        )
        self._inverse = inverse[:, kept][:, :, kept]
        self._live = self._live[kept]
        for name in ("owners", "values", "_centre", "_scale", "_shrunk", "_penalties"):
            setattr(self, name, getattr(self, name)[kept])

    @property
    def terms(self) -> list[int]:
        return np.unique(self.owners[1:]).tolist()

    def in_own_units(self) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        """The intercept, and the weights of each term that is left."""
        weights = self.values / self._scale[:, None]
        by_term = {term: weights[self.owners == term] for term in self.terms}
        return weights[0] - self._centre @ weights, by_term

    def set_in_own_units(self, stacked: np.ndarray) -> None:
        """Take the intercept and all the weights, one above the other."""
        self.values = stacked * self._scale[:, None]
        self.values[0] += self._centre @ stacked

    def _by_term(self, amounts: np.ndarray) -> np.ndarray:
        """For each column, the sum over its term."""
        return np.bincount(self.owners + 1, amounts)[self.owners + 1]

"""What featurizers and experts may see of a run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from auction_core._api.errors import ConfigError, PluginError
from auction_core._api.feature import DOCUMENT, SEQUENCE, Feature
from auction_core._arrays import dense, dense_rows, is_sparse, read_only

if TYPE_CHECKING:
    from auction_core._recipes.evaluator import Evaluator


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    """The outcome of one round: all that an expert ever learns about the response."""

    accepted: bool
    features: tuple[Feature, ...]
    """The candidate as it was offered: one Feature, or the members of a bundle."""
    expert: str
    """The config's name for the expert that offered it."""
    group: tuple[Feature, ...] = ()
    """The inputs of a learned candidate. If it was accepted, `features` holds its new term."""


class Unreadable(PluginError):
    """An attempt to read values that owe something to the response."""


class Standing(Protocol):
    """The model so far, as recipes alone."""

    @property
    def accepted(self) -> Sequence[Feature]: ...

    def scores(self, terms: Iterable[Feature] | None = None) -> Feature: ...

    def mean(self) -> Feature: ...


class View:
    """The training columns, the groups of Features and the accepted terms. Never the response."""

    def __init__(
        self,
        evaluator: "Evaluator",
        groups: Mapping[str, tuple[Feature, ...]],
        standing: Standing,
        rng: np.random.Generator,
    ) -> None:
        self._evaluator = evaluator
        self._groups = groups
        self._standing = standing
        self.rng = rng
        """The only source of randomness that a component should use: the run's seed fixes it."""
        self.state: dict[str, Any] = {}
        """This expert's own notes, kept for the run, since the expert itself is frozen."""

    @property
    def rows(self) -> int:
        """The number of training rows."""
        return self._evaluator.table.rows

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns to predict from."""
        return self._evaluator.table.names

    @property
    def monotone(self) -> Mapping[str, int]:
        """The columns that `model.monotone` names: 1 for increasing and -1 for decreasing."""
        return self._evaluator.table.monotone

    @property
    def locators(self) -> tuple[tuple[str, ...], ...]:
        """The columns that make rows alike: a map's two coordinates, or an entity's one factor.
        A learned candidate that reads nothing else is tested as their own effect."""
        return self._evaluator.table.locators

    @property
    def sequences(self) -> Feature:
        """An id for each sentence. Without sequences, every row has its own."""
        return self._evaluator.table.feature(SEQUENCE)

    @property
    def documents(self) -> Feature:
        """An id for each document, which is a run of whole sequences."""
        return self._evaluator.table.feature(DOCUMENT)

    @property
    def originals(self) -> np.ndarray | None:
        """Each row's training document, for `auction_core.text.showable`. Copies share an id.

        It is None where any word may be kept: for a table, or with `private: false`.
        """
        return self._evaluator.table.originals

    @property
    def accepted(self) -> tuple[Feature, ...]:
        """The terms of the model so far, locked ones included, in order of entry."""
        return tuple(self._standing.accepted)

    @property
    def fitted(self) -> Feature:
        """The current linear predictor with its coefficients frozen: a column for each class,
        or one column for a number or for two classes. It can be transformed but not read."""
        return self._standing.scores()

    @property
    def fitted_mean(self) -> Feature:
        """`fitted` on the scale of the response: probabilities, for classes."""
        return self._standing.mean()

    def fitted_part(self, terms: Iterable[Feature]) -> Feature:
        """The part of `fitted` that comes from the given accepted terms."""
        return self._standing.scores(terms)

    def facts(self, topic: str) -> dict[Any, Any]:
        """Notes that all the experts share, of what follows from the training columns alone."""
        return self._evaluator.facts.setdefault(topic, {})

    def column(self, name: str) -> Feature:
        """The Feature for a raw column of the data. Its gaps are NaN, NaT or None."""
        if name not in self._evaluator.table:
            raise ConfigError(unknown("column", name, self.columns))
        return self._evaluator.table.feature(name)

    def group(self, name: str) -> tuple[Feature, ...]:
        """The Features of a group in the config's `features` section."""
        if name not in self._groups:
            raise ConfigError(unknown("group", name, self._groups))
        return self._groups[name]

    def sample(self, count: int) -> np.ndarray:
        """The indices of up to `count` distinct training rows, drawn by `rng`, in order."""
        return np.sort(self.rng.choice(self.rows, min(count, self.rows), replace=False))

    def values(
        self, feature: Feature, *, rows: np.ndarray | None = None, sparse: bool = False
    ) -> Any:
        """A Feature's read-only training values, of shape (n,) or (n, width).

        `rows` picks rows by index. With `sparse`, a sparse Feature stays a CSR array.
        """
        if feature.uses_fit:
            raise Unreadable(
                f"{feature.name} is built from the fit, so it can be transformed but not read; "
                "check `feature.uses_fit` first"
            )
        if rows is None and not sparse:
            return read_only(dense_rows(self._evaluator.value(feature), None))
        values = self._evaluator.rows(feature, rows)
        return read_only(values if sparse and is_sparse(values) else dense(values))


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is not among `known`, with the nearest one that is."""
    names = list(known)
    if nearest := get_close_matches(name, names, n=1):
        return f"unknown {what} {name!r}; did you mean {nearest[0]!r}?"
    listed = ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
    return f"unknown {what} {name!r}; the choices are: {listed or 'none'}"

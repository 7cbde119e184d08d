"""What `evaluate` returns."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from auction_core._api.errors import ConfigError
from auction_core._formats.tables.cells import as_text

if TYPE_CHECKING:
    import pandas as pd

_BY_LABEL = ("precision", "recall", "f1", "support")


class Scores(dict[str, float]):
    """Numbers by name: those of the whole data, then each label's, named like `f1[PER]`."""

    _answers: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None
    """Of each row: the likeliest label's probability, whether it is right, and the row's weight."""

    def __init__(
        self,
        overall: Mapping[str, float],
        *,
        labels: Mapping[Any, Mapping[str, float]] | None = None,
        errors: Mapping[str, Any] | None = None,
    ) -> None:
        self._labels, self._errors = labels or {}, errors
        self._overall = dict(overall)
        if self._labels:
            each = [own["f1"] for own in self._labels.values()]
            self._overall.setdefault("macro_f1", sum(each) / len(each))
        super().__init__(self._overall)
        for label, own in self._labels.items():
            self.update({f"{name}[{as_text(label)}]": value for name, value in own.items()})

    @property
    def overall(self) -> dict[str, float]:
        """The scores of the whole data alone."""
        return self._overall

    @property
    def labels(self) -> "pd.DataFrame":
        """The precision, recall, F1 and support of each label that was given or predicted."""
        import pandas as pd

        return pd.DataFrame.from_dict(self._labels, "index", columns=_BY_LABEL).rename_axis("label")

    @property
    def errors(self) -> "pd.DataFrame":
        """A row for each mistake, as `auction evaluate --errors` writes them."""
        import pandas as pd

        return pd.DataFrame(self._mistakes())

    def for_precision(self, precision: float) -> dict[str, float] | None:
        """The least `abstain` at which this share of a classifier's answers were right, with the
        `precision` and the `coverage` that it gave. None if no threshold reaches it."""
        if self._answers is None:
            raise ConfigError(
                "a threshold is suggested only by a model that gives a text one label"
            )
        if not 0 < precision <= 1:
            raise ConfigError(f"the precision is a share, such as 0.95, not {precision:g}")
        chances, right, counts = self._answers
        # A threshold is of use only as it is printed, so it has four decimals.
        levels, places = np.unique(np.floor(chances * 1e4) / 1e4, return_inverse=True)
        given, good = (
            np.bincount(places, own)[::-1].cumsum()[::-1] for own in (counts, counts * right)
        )
        if not len(enough := np.flatnonzero(good / given >= precision - 1e-12)):
            return None
        at = enough[0]
        return {
            "abstain": float(levels[at]) if at else 0.0,
            "precision": float(good[at] / given[at]),
            "coverage": float(given[at] / given[0]),
        }

    def _with(self, more: Mapping[str, float]) -> "Scores":
        found = Scores({**self._overall, **more}, labels=self._labels, errors=self._errors)
        found._answers = self._answers
        return found

    def _mistakes(self) -> Mapping[str, Any]:
        if self._errors is None:
            raise ConfigError("this kind of model has no list of mistakes")
        return self._errors


def rates(right: float, predicted: float, given: float) -> dict[str, float]:
    """Precision, recall and F1 from counts. With nothing to divide by, a rate is 0."""
    return {
        "precision": right / max(predicted, 1),
        "recall": right / max(given, 1),
        "f1": 2 * right / max(predicted + given, 1),
    }


def label_scores(
    right: Iterable[Hashable], predicted: Iterable[Hashable], given: Iterable[Hashable]
) -> dict[Any, dict[str, float]]:
    """The `labels` of Scores, from the label of each right answer, each answer and each truth."""
    hits, calls, truths = Counter(right), Counter(predicted), Counter(given)
    return {
        label: rates(hits[label], calls[label], truths[label]) | {"support": truths[label]}
        for label in sorted(calls | truths, key=lambda label: (isinstance(label, str), label))
    }

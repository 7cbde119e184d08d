"""The Python classes for labelled texts."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Set
from copy import copy
from dataclasses import replace
from typing import Any, Self, TypeVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import ClassifierTags, RegressorTags, Tags

from auction_core._api.errors import AuctionError, ConfigError, DataError
from auction_core._api.view import unknown
from auction_core._formats.opening import PathLike
from auction_core._formats.problems import quote
from auction_core._tasks.documents.model import DocumentModel, RatingModel
from auction_core._tasks.facade import Facade
from auction_core._tasks.rows.explanation import Explanation
from auction_core._tasks.rows.readers import is_table, sized
from auction_core._tasks.rows.text_model import TextModel
from auction_core._tasks.rows.texts import LABEL, TEXT
from auction_core._tasks.scores import Scores

M = TypeVar("M", bound=TextModel)
_SETTING, _WEIGHT = "settings__", "<weight>"


class _NotFittedError(AuctionError, NotFittedError):
    """Both ours and scikit-learn's."""


class _OfTexts(Facade[M], BaseEstimator):
    @property
    def model(self) -> M:
        """The fitted Model, with its terms, ledger and summary."""
        if self._model is None:
            raise _NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._model

    def predict(self, X: Any) -> np.ndarray:
        """A prediction for each of a sequence of texts, or for each row of a table or a file."""
        return self.model.predict(_many(X))

    def explain(
        self, row: str | Mapping[str, Any], *, count: int | None = 10, label: Any = None
    ) -> Explanation:
        """The words and the terms behind the prediction for a text, or for one row by column.

        With `label`, they are those for and against that label, predicted or not.
        """
        return self.model.explain(row, count=count, label=label)

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. `settings__KEY` sets one dotted key, and keeps the others."""
        single = {k.removeprefix(_SETTING): v for k, v in params.items() if k.startswith(_SETTING)}
        known = self.get_params(deep=False)
        chosen = known | {k: v for k, v in params.items() if not k.startswith(_SETTING)}
        if strays := sorted(chosen.keys() - known.keys()):
            raise ConfigError(unknown("parameter", strays[0], [*known, f"{_SETTING}KEY"]))
        if single:
            chosen["settings"] = {**(chosen["settings"] or {}), **single}
        self.__dict__.update(vars(type(self)(**chosen)), _model=self._model)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        card = self._repr_html_()
        return {"text/plain": repr(self)} | ({"text/html": card} if card else {})


class Labelled(_OfTexts[M]):
    """Learns from texts with their labels, or from a table, a file or a folder that holds both."""

    def fit(
        self,
        X: Any,
        y: Iterable[Any] | None = None,
        sample_weight: Any = None,
        *,
        checkpoint: PathLike | None = None,
    ) -> Self:
        """Train on texts and their labels, or on a table or a file that has the labels in it."""
        options = self._auction._plan.config.data if hasattr(self, "_auction") else None
        target = getattr(options, "target", None) or LABEL
        data = _with_labels(X, y, target, _named)
        if sample_weight is None or options is None:
            return self._fit(data, checkpoint)
        if y is None or getattr(options, "weight", None):
            raise DataError("with sample_weight, give the labels as y, and no data.weight")
        settings = {**(self.settings or {}), "data.weight": _WEIGHT}
        weighted = type(self)(**self.get_params(deep=False) | {"settings": settings})
        data = data | {_WEIGHT: np.asarray(sample_weight)}
        self._model = weighted._fit(data, checkpoint)._model
        return self

    def evaluate(self, data: Any, labels: Iterable[Any] | None = None) -> Scores:
        """The scores that `auction evaluate --json` prints. The arguments are those of `fit`."""
        target = self.model._schema.target
        return self.model.evaluate(_with_labels(data, labels, target, self.model._rows.named))

    def score(self, X: Any, y: Iterable[Any] | None = None, sample_weight: Any = None) -> float:
        """What scikit-learn's searches compare: accuracy, R², or for several labels micro-F1."""
        if sample_weight is None:
            scores = self.evaluate(X, y)
        elif y is None:
            raise DataError("with sample_weight, give the labels as y")
        else:
            record = self.model._record
            schema = self.model._schema.model_copy(update={"weight": _WEIGHT})
            data = _with_labels(X, y, schema.target, self.model._rows.named)
            weighing = type(self.model)(replace(record, schema=schema))
            scores = weighing.evaluate(data | {_WEIGHT: np.asarray(sample_weight)})
        return next((scores[k] for k in ("micro_f1", "accuracy", "r2") if k in scores), math.nan)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        if (task := self._config_task) == "ratings":
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        elif task != "multilabel":  # Searches stratify for a classifier, and cannot on sets.
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags

    @property
    def _config_task(self) -> str:
        return (
            self._model._record.config["task"] if self._model else self._auction._plan.config.task
        )


class Classifying(_OfTexts[M]):
    """Chooses among labels."""

    @property
    def labels(self) -> tuple[Any, ...]:
        """The classes, in the order of `predict_proba`'s columns."""
        return self.model.labels

    @property
    def classes_(self) -> np.ndarray:
        """`labels`, as scikit-learn has them."""
        return np.array(self.labels, object if isinstance(self.labels[-1], str) else None)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of `labels`, shape (n, classes)."""
        return self.model.predict_proba(_many(X))

    def with_decoding(self, *, abstain: float) -> Self:
        """A copy that predicts `?` where its probability is lower. Nothing is fitted again."""
        twin = copy(self)
        twin._model = self.model._with({"model.abstain": abstain})[0]
        return twin

    def top_labels(self, data: Any, *, count: int = 3) -> list[list[tuple[Any, float]]]:
        """For each row, the likeliest labels with their probabilities."""
        return self.model.top_labels(_many(data), count=count)


class DocumentClassifier(Labelled[DocumentModel], Classifying[DocumentModel]):
    """Gives each text a label, or with the config `multilabel` a list of them.

    The arguments are those of `Auction`.
    """

    _task = _preset = "documents"
    _other_tasks = ("multilabel",)


class DocumentRegressor(Labelled[RatingModel]):
    """Gives each text a number, such as a review's rating. The arguments are those of `Auction`."""

    _task = _preset = "ratings"


def _many(data: Any) -> Any:
    if isinstance(data, str) and data != "-" and not os.path.lexists(data):
        raise DataError(f"there is no file {quote(data)}; if it is a text, put it in a list")
    return _plain(data)


def _plain(data: Any) -> Any:
    """An earlier step of a Pipeline may hand on its texts as a matrix of one column."""
    matrix = isinstance(data, np.ndarray) and data.ndim == 2
    if sparse.issparse(data) or (matrix and data.dtype.kind in "biuf"):
        raise DataError("expected texts, not a matrix of numbers; for that, use AuctionClassifier")
    return data[:, 0] if matrix and data.shape[1] == 1 else data


def _column(labels: Any) -> Any:
    if sparse.issparse(labels) or (getattr(labels, "ndim", 1) == 2 and labels.shape[1] > 1):
        marks = labels.toarray() if sparse.issparse(labels) else np.asarray(labels)
        if marks.dtype.kind not in "biuf" or not np.isin(marks, (0, 1)).all():
            raise DataError("expected a label or a list of labels for each text, not a matrix")
        return [np.flatnonzero(row).tolist() for row in marks]
    if getattr(labels, "ndim", 1) == 2:
        return np.asarray(labels)[:, 0]
    labels = sized(labels)
    if any(isinstance(item, Set) for item in labels):
        return [list(item) if isinstance(item, Set) else item for item in labels]
    return labels


def _named(values: Any) -> dict[str, Any]:
    return {TEXT: sized(values)}


def _with_labels(
    data: Any, labels: Any, target: str, named: Callable[[Any], dict[str, Any]]
) -> Any:
    if labels is None:
        if not is_table(data):
            raise DataError("a sequence of texts needs its labels as the second argument")
        return data
    if hasattr(data, "columns"):
        data = {name: data[name] for name in data.columns}
    elif not is_table(data):
        data = named(_plain(data))
    elif not isinstance(data, Mapping):
        raise DataError("a file holds its own labels; with labels, give a sequence of texts")
    return {**data, target: _column(labels)}

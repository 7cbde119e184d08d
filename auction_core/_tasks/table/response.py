"""The response: its family, its labels, and the scores of predictions against it."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from auction_core._api.errors import AuctionWarning, DataError
from auction_core._formats.problems import quote, quote_all
from auction_core._formats.tables.kinds import as_text, kind_of

MAX_CLASSES = 1_000
_FEW_VALUES = 10


@dataclass(frozen=True)
class Response:
    family: str
    values: np.ndarray
    """Numbers, or each row's position in `labels`."""
    labels: tuple[Any, ...] = ()


def response_of(column: np.ndarray, name: str, family: str | None) -> Response:
    """Encode a column with no missing values, inferring the family if none is given."""
    kind = kind_of(column)
    if kind == "date" or isinstance(column[0], list):
        what = "dates" if kind == "date" else "lists"
        raise DataError(f"the response {quote(name)} holds {what}; name another with --target")
    distinct, codes = np.unique(column, return_inverse=True)
    if family == "gaussian" and kind == "text":
        raise DataError(
            f"the family gaussian needs numbers, but {quote(name)} has {quote_all(distinct, 3)}"
        )
    if family == "gaussian" or (family is None and kind == "number" and len(distinct) > 2):
        coded = family is None and len(distinct) <= _FEW_VALUES
        hint = "; if its values are classes, set model.family=multinomial" if coded else ""
        logging.getLogger("auction").info("gaussian family for %s%s", quote(name), hint)
        return Response("gaussian", column)
    labels = _as_labels(distinct)
    _check_classes(labels, len(column), name, family)
    family = "binomial" if len(labels) == 2 else "multinomial"
    shown = quote_all(map(as_text, labels))
    logging.getLogger("auction").info("%s family for %s; labels %s", family, quote(name), shown)
    return Response(family, codes, labels)


def _as_labels(distinct: np.ndarray) -> tuple[Any, ...]:
    values = distinct.tolist()
    if values == ["False", "True"]:
        return False, True
    whole = all(isinstance(value, float) and value.is_integer() for value in values)
    return tuple(map(int, values) if whole else values)


def _check_classes(labels: Sequence[Any], rows: int, name: str, family: str | None) -> None:
    count, column = len(labels), f"the response {quote(name)}"
    if count == 1:
        raise DataError(
            f"there is nothing to learn: {column} has only one class, {quote(as_text(labels[0]))}"
        )
    if family == "binomial" and count > 2:
        raise DataError(f"the family binomial needs two classes, but {column} has {count:,}")
    if count > MAX_CLASSES:
        raise DataError(
            f"{column} has {count:,} classes, over the limit of {MAX_CLASSES:,}; "
            "if it is the wrong column, name another with --target"
        )
    if count == rows > _FEW_VALUES:
        raise DataError(f"{column} has a different label in every row; name another with --target")


def probabilities_of(scores: np.ndarray) -> np.ndarray:
    """Shape (n, classes), from scores that have one column for two classes."""
    scores = scores.astype(float)
    if scores.shape[1] == 1:
        return special.expit(np.hstack([-scores, scores]))
    return special.softmax(scores, axis=1) if len(scores) else scores


def number_scores(
    truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray | None
) -> dict[str, float]:
    """`r2` is left out if the truth is constant."""
    error = np.average(np.square(truth - predicted), weights=weights)
    spread = np.average(np.square(truth - np.average(truth, weights=weights)), weights=weights)
    r2 = {"r2": float(1 - error / spread)} if np.ptp(truth) else {}
    return {**r2, "rmse": float(np.sqrt(error))}


def class_scores(
    truth: np.ndarray, labels: Sequence[Any], chances: np.ndarray, weights: np.ndarray | None
) -> dict[str, float]:
    """A label that training never saw is a miss. `auc` needs both of two classes to occur."""
    from sklearn.metrics import roc_auc_score

    index = {as_text(label): at for at, label in enumerate(labels)}
    names = [as_text(value) for value in truth.tolist()]
    codes = np.array([index.get(name, -1) for name in names])
    if unseen := sorted(set(names) - set(index)):
        message = f"{(codes < 0).sum():,} rows have a label that training never saw"
        warnings.warn(f"{message}, and are misses: {quote_all(unseen)}", AuctionWarning, 2)
    given = chances[np.arange(len(codes)), codes] * (codes >= 0)
    scores = {
        "accuracy": float(np.average(chances.argmax(axis=1) == codes, weights=weights)),
        "log_loss": float(np.average(-np.log(np.maximum(given, 1e-15)), weights=weights)),
    }
    if len(labels) == 2 and 0 < (codes == 1).sum() < len(codes):
        scores["auc"] = float(roc_auc_score(codes == 1, chances[:, 1], sample_weight=weights))
    return scores

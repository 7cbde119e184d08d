"""The response of a table: its family and its labels."""

import logging
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionWarning, DataError
from auction_core._api.family import Family
from auction_core._api.response import Response
from auction_core._formats.problems import quote, quote_all
from auction_core._formats.tables.cells import as_text, kind_of
from auction_core._formats.tables.reading import grid_of
from auction_core._stats.families.gaussian import Gaussian
from auction_core._stats.families.logistic import Multinomial

MAX_CLASSES = 1_000
_FEW_VALUES = 10
_log = logging.getLogger("auction")


def response_of(column: np.ndarray, name: str, family: Family | None) -> tuple[Family, Response]:
    """Encode a column with no missing values, choosing a family if none is given."""
    kind = kind_of(column)
    if kind == "date" or isinstance(column[0], list):
        what = "dates" if kind == "date" else "lists"
        raise DataError(f"the response {quote(name)} holds {what}; name another with --target")
    (distinct, codes), given = np.unique(column, return_inverse=True), family is not None
    if not given and kind == "number" and _look_like_counts(distinct, column):
        _log.info("%s looks like counts; if it is, set model.family=poisson", quote(name))
    family = family or (Gaussian() if kind == "number" and len(distinct) > 2 else Multinomial())
    if family.classes:
        labels = _as_labels(distinct)
        _check_classes(labels, len(column), name, asked=given)
        order = family.arrange(tuple(map(as_text, labels)), name)
        codes, labels = np.argsort(order)[codes], tuple(labels[at] for at in order)
        return family, Response(values=codes, labels=labels, name=name)
    if kind == "text":
        raise DataError(
            f"the family {family.kind} needs numbers, but {quote(name)} has "
            f"{quote_all(distinct, 3)}"
        )
    if not given and len(distinct) <= _FEW_VALUES:
        _log.info("if the values of %s are classes, set model.family=multinomial", quote(name))
    return family, Response(values=column, name=name)


def in_declared_order(family: Family | None, y: Any) -> Family | None:
    """`in_order_of` for a lone column."""
    typed = hasattr(y, "dtype") and np.ndim(y) == 1
    return in_order_of(family, grid_of({"y": y}).orders.get("y")) if typed else family


def in_order_of(family: Family | None, order: Iterable[Any] | None) -> Family | None:
    """An ordered categorical or an Enum gives its order to a family with no `levels` yet."""
    if family and getattr(family, "levels", None) == () and order is not None:
        return family.model_copy(update={"levels": tuple(map(as_text, order))})
    return family


def _look_like_counts(distinct: np.ndarray, column: np.ndarray) -> bool:
    """Whole numbers that start at 0 or 1, with no gap at first, and lean to the right."""
    whole = len(distinct) > 2 and distinct[0] in (0, 1) and not (distinct % 1).any()
    if not (whole and distinct[2] - distinct[0] == 2):
        return False
    centred = column - column.mean()
    return bool(np.mean(centred**3) > 0.2 * centred.std() ** 3)


def settled(family: Family, response: Response) -> Family:
    """The family that will be fitted, once it has checked the response."""
    family, labels = family.suited_to(response), quote_all(map(as_text, response.labels))
    shown = f"; labels {labels}" if response.labels else ""
    _log.info("%s family for %s%s", family.kind, quote(response.name), shown)
    return family


def coded(truth: np.ndarray, labels: Sequence[Any]) -> np.ndarray:
    """Each later row's position among training's labels, or -1."""
    index = {as_text(label): at for at, label in enumerate(labels)}
    names = [as_text(value) for value in truth.tolist()]
    codes = np.array([index.get(name, -1) for name in names])
    warn_of_new_labels(int((codes < 0).sum()), sorted(set(names) - set(index)))
    return codes


def warn_of_new_labels(rows: int, unseen: Sequence[str]) -> None:
    if unseen:
        message = f"{rows:,} rows have a label that training never saw"
        warnings.warn(f"{message}, and are misses: {quote_all(unseen)}", AuctionWarning, 3)


def _as_labels(distinct: np.ndarray) -> tuple[Any, ...]:
    values = distinct.tolist()
    if values == ["False", "True"]:
        return False, True
    whole = all(isinstance(value, float) and value.is_integer() for value in values)
    return tuple(map(int, values) if whole else values)


def _check_classes(labels: Sequence[Any], rows: int, name: str, *, asked: bool) -> None:
    """`asked` says that the user wants classes, as against their being inferred."""
    count, column = len(labels), f"the response {quote(name)}"
    if count == 1:
        raise DataError(
            f"there is nothing to learn: {column} has only one class, {quote(as_text(labels[0]))}"
        )
    if count > MAX_CLASSES:
        raise DataError(
            f"{column} has {count:,} classes, over the limit of {MAX_CLASSES:,}; "
            "if it is the wrong column, name another with --target"
        )
    if count == rows > _FEW_VALUES:
        message = f"{column} has a different label in every row"
        if not asked:
            advice = "or set model.family=multinomial if it has one example of each class"
            raise DataError(f"{message}; name another with --target, {advice}")
        advice = "if it is the wrong column, name another with --target"
        warnings.warn(
            f"{message}, so nothing can be tested; {advice}", AuctionWarning, stacklevel=2
        )

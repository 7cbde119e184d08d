"""A table model's formula: a coefficient for each column, in the data's own units."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from auction_core._api.feature import Feature
from auction_core._formats.tables.kinds import as_text
from auction_core._model.record import Record
from auction_core._model.summary import aligned

INTERCEPT = "(intercept)"
NOT_ADJUSTED = "Errors and p-values of the refit are not adjusted for selection, so they flatter."
_MOST_CLASSES = 10


def column_names(features: Iterable[Feature]) -> list[str]:
    return [column.name for feature in features for column in feature]


def describe(record: Record) -> list[dict[str, Any]]:
    """`coefficient` predicts, and has a value for each class where there are more than two.

    Otherwise `refit` is its value before shrinkage, with a `robust_error`.
    """
    names = [INTERCEPT, *column_names(term.feature for term in record.terms)]
    used = np.vstack([record.intercept, *record.weights])
    if "errors" not in record.extras:
        return [{"name": n, "coefficient": c} for n, c in zip(names, used.tolist(), strict=True)]
    columns = used[:, 0], record.extras["estimates"][:, 0], record.extras["errors"]
    return [
        {"name": name, "coefficient": coefficient, "refit": refit, "robust_error": error}
        for name, coefficient, refit, error in zip(
            names, *(column.tolist() for column in columns), strict=True
        )
    ]


def as_lines(rows: Sequence[dict[str, Any]], target: str, labels: Sequence[Any]) -> list[str]:
    if len(labels) > _MOST_CLASSES:
        return [f"`auction show --json` has the coefficients of all {len(labels):,} classes."]
    if len(labels) > 2:
        cells = [[*(f"{value:+.4g}" for value in row["coefficient"]), row["name"]] for row in rows]
        table = aligned([*map(as_text, labels), "term"], cells, ">" * len(labels) + "<")
        return [f"The score of each class of {target} is the sum of:", *table]
    outcome = f"The log-odds of {target} = {as_text(labels[1])}" if labels else target
    cells = [
        [f"{r['coefficient']:+.5g}", f"{r['refit']:+.5g}", f"{r['robust_error']:.3g}", r["name"]]
        for r in rows
    ]
    table = aligned(["coefficient", "refit", "robust error", "term"], cells, ">>><")
    return [f"{outcome} is the sum of:", *table, NOT_ADJUSTED]

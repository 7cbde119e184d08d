"""A table model's formula: a coefficient for each column, in the data's own units."""

from collections.abc import Iterable
from itertools import compress, zip_longest
from typing import Any

import numpy as np

from auction_core._api.feature import Feature
from auction_core._formats.tables.kinds import as_text
from auction_core._model.record import Record
from auction_core._model.summary import aligned, printable

INTERCEPT = "(intercept)"
NOT_ADJUSTED = "Errors and p-values of the refit are not adjusted for selection, so they flatter."
_MOST_CLASSES = 10


def column_names(features: Iterable[Feature]) -> list[str]:
    return [column.name for feature in features for column in feature]


def describe(record: Record) -> list[dict[str, Any]]:
    """`coefficient` predicts, and has a value for each class where there are more than two.

    Otherwise `refit` is its value before shrinkage, with a `robust_error`. Both are None for
    the dense terms, which come last and are left out of the refit.
    """
    names = [INTERCEPT, *column_names(term.feature for term in record.terms)]
    used = np.vstack([record.intercept, *record.weights])
    if record.estimates is None or record.estimates.errors is None:
        values = used[:, 0] if used.shape[1] == 1 else used
        return [{"name": n, "coefficient": c} for n, c in zip(names, values.tolist(), strict=True)]
    columns = used[:, 0], record.estimates.unshrunk[:, 0], record.estimates.errors
    rows = zip_longest(names, *(column.tolist() for column in columns))
    return [
        dict(zip(("name", "coefficient", "refit", "robust_error"), r, strict=True)) for r in rows
    ]


def ratios(record: Record) -> dict[str, Any]:
    """For a multiplicative model, its ratios by level, and by term with 95% intervals."""
    if not record.family._ratio:
        return {}
    # A learner's coefficient only scales its shape, and a spline's mean nothing one by one.
    plain = [t.learner is None and t.feature.width == 1 for t in record.terms for _ in t.feature]
    terms = []
    for row in compress(describe(record)[1:], plain):
        if "refit" in row:
            logs = row["refit"] + np.array([0, -1.96, 1.96]) * row["robust_error"]
            ratio, low, high = np.exp(logs.clip(-700, 700)).tolist()
            terms.append({"name": row["name"], "ratio": ratio, "low": low, "high": high})
    levels = [table.model_dump(mode="json") for table in record.profile.ratios]
    return {"ratios": levels, "term_ratios": terms}


def as_lines(record: Record, target: str) -> list[str]:
    rows, labels, width = (
        describe(record),
        tuple(map(as_text, record.labels)),
        len(record.intercept),
    )
    heading = f"{record.family.describe(target, labels)} is the sum of:"
    if width > _MOST_CLASSES:
        return [f"`auction show --json` has the coefficients of all {width:,} classes."]
    notes = list(map(printable, record.family._notes(labels)))
    if "refit" not in rows[0]:
        cells = [[*(f"{c:+.4g}" for c in np.ravel(r["coefficient"])), r["name"]] for r in rows]
        header = [*(labels if width > 1 else ["coefficient"]), "term"]
        return [heading, *aligned(header, cells, ">" * width + "<"), *notes]
    cells = [
        [f"{r['coefficient']:+.5g}", f"{r['refit']:+.5g}", f"{r['robust_error']:.3g}", r["name"]]
        if r["refit"] is not None
        else [f"{r['coefficient']:+.5g}", "", "", r["name"]]
        for r in rows
    ]
    table = aligned(["coefficient", "refit", "robust error", "term"], cells, ">>><")
    return [heading, *table, *notes, NOT_ADJUSTED]

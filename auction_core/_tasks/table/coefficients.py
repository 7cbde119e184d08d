"""A table model's formula: a coefficient for each column, in the data's own units."""

from collections.abc import Collection, Iterable
from itertools import compress, zip_longest
from statistics import NormalDist
from typing import Any

import numpy as np

from auction_core._api.feature import Feature, columns_used
from auction_core._formats.tables.cells import as_text
from auction_core._formats.tables.grid import name_key
from auction_core._model.findings import Findings
from auction_core._model.record import Record
from auction_core._model.summary import aligned, printable

INTERCEPT = "(intercept)"
NOT_ADJUSTED = "Errors and p-values of the refit are not adjusted for selection, so they flatter."
_ADJUSTED = "A forced column's refit and error are those of the findings, and are valid."
_MOST_CLASSES = 10


def column_names(features: Iterable[Feature]) -> list[str]:
    return [column.name for feature in features for column in feature]


def describe(record: Record) -> list[dict[str, Any]]:
    """`coefficient` predicts, and has a value for each class where there are more than two.

    Otherwise `refit` is its value before shrinkage, with a `robust_error`. Both are None for
    the dense terms, which come last and are left out of the refit. A forced column's are those of
    the findings, given all the other columns.
    """
    names = [INTERCEPT, *column_names(term.feature for term in record.terms)]
    used = np.vstack([record.intercept, *record.weights])
    if record.estimates is None or record.estimates.errors is None:
        values = used[:, 0] if used.shape[1] == 1 else used
        return [{"name": n, "coefficient": c} for n, c in zip(names, values.tolist(), strict=True)]
    columns = used[:, 0], record.estimates.unshrunk[:, 0], record.estimates.errors
    keys = ("name", "coefficient", "refit", "robust_error")
    cells = zip_longest(names, *(column.tolist() for column in columns))
    rows, adjusted = [dict(zip(keys, own, strict=True)) for own in cells], _adjusted(record)
    return [row | adjusted.get(row["name"], {}) for row in rows]


def forced_columns(record: Record, known: Collection[str]) -> list[str]:
    """Those of `data.force` that are among the `known` names, as those are spelt."""
    keys = {name_key(name): name for name in known}
    written = record.config["data"].get("force", ())
    found = (name if name in known else keys.get(name_key(name)) for name in written)
    return list(dict.fromkeys(filter(None, found)))


def confoundable(record: Record) -> list[str]:
    """The forced columns, unless there are no others. The terms may leave out a column that moves
    a forced one much and the response little, and their refit is then biased."""
    forced = forced_columns(record, columns_used(record.features))
    return [] if record.census and {*record.census.columns} <= {*forced} else forced


def _adjusted(record: Record) -> dict[str, dict[str, float | None]]:
    """For each term of a forced column, the estimate of the findings if there is one."""
    forced, found = {*confoundable(record)}, {}
    for term in record.terms:
        if term.expert is None and not term.is_dense and columns_used([term.feature]) & forced:
            for column in term.feature:
                found[column.name] = _estimate_of(column.name, record.findings)
    return found


def _estimate_of(name: str, findings: Findings | None) -> dict[str, float | None]:
    for own in findings.forced if findings else ():
        two_levels = own.contrast.startswith("for ") and name.startswith(f"[{own.name} = ")
        if (name in (own.name, f"[{own.name}]") or two_levels) and own.low is not None:
            assert findings and own.high is not None
            width = 2 * NormalDist().inv_cdf(1 - findings.rate / 2)
            return {"refit": own.effect, "robust_error": (own.high - own.low) / width}
    return {"refit": None, "robust_error": None}


def ratios(record: Record) -> dict[str, Any]:
    """For a multiplicative model, its ratios by level, and by term with 95% intervals."""
    if not record.family._ratio:
        return {}
    # A learner's coefficient only scales its shape, and a spline's mean nothing one by one.
    plain = [t.learner is None and t.feature.width == 1 for t in record.terms for _ in t.feature]
    terms = []
    for row in compress(describe(record)[1:], plain):
        if row.get("refit") is not None:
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
    adjusted = [_ADJUSTED] * bool(record.findings and confoundable(record))
    return [heading, *table, *notes, NOT_ADJUSTED, *adjusted]

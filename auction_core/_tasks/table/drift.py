"""Compares new rows with the summary of training that a model keeps."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from auction_core._api.errors import AuctionError
from auction_core._api.feature import columns_used
from auction_core._formats.problems import counted, quote_all
from auction_core._formats.tables.reading import Columns
from auction_core._model.baseline import Histogram
from auction_core._model.parts import Schema
from auction_core._model.predictor import Predictor
from auction_core._model.record import Record
from auction_core._model.summary import aligned, printable
from auction_core._recipes.table import Table
from auction_core._tasks.rows.readers import ROW
from auction_core._tasks.table.baselines import one_score

_VERDICTS = ((0.25, "large"), (0.1, "moderate"))
_BY_CHANCE = 0.01
_MOST_NEW = 50


class Drift(dict[str, Any]):
    """What `auction drift --json` prints. As text, it is what `auction drift` prints."""

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        yield f"{counted(self['rows'], 'row')}, against {self['training_rows']:,} in training."
        if (psi := self["score_psi"]) is None:
            yield "The score has no PSI, since the data lacks a column of a deleted table."
        else:
            of = " before the edits" * self["edited"]
            yield f"The PSI of the score{of} is {psi:.3f}: {_verdict(psi, self['score_noise'])}."
        if found := self["actual_vs_expected"]:
            yield printable(
                f"Actual is {found['ratio']:.1%} of expected for {found['of']} "
                f"({found['actual']:,.6g} against {found['expected']:,.6g}; 95% interval "
                f"{found['low']:.1%} to {found['high']:.1%})."
                if found["ratio"] is not None
                else f"The mean of {found['of']} is {found['actual']:.6g}, and "
                f"{found['expected']:.6g} was expected."
            )
        ranked = sorted(self["columns"].items(), key=lambda pair: -pair[1]["psi"])
        rows = [
            [
                f"{own['psi']:.3f}",
                _verdict(own["psi"], own["noise"]),
                "yes" if own["in_model"] else "no",
                name,
                _news(own),
            ]
            for name, own in ranked
        ]
        yield from ["", *aligned(["PSI", "shift", "in model", "column", "new"], rows, "><<<<")]
        if self["absent"]:
            absent = quote_all(self["absent"])
            yield printable(f"The data lacks {absent}, which the score does not need.")


def without_roles(record: Record) -> Record:
    """The record, made to ask for just the columns that its score needs. New business may have no
    exposure yet."""
    assert record.schema
    needed = columns_used(record.features)
    kinds = {name: kind for name, kind in record.schema.kinds.items() if name in needed}
    return replace(record, schema=record.schema.model_copy(update={"kinds": kinds}))


def watching(record: Record) -> Schema:
    """The model's schema, widened to all the columns that it has a summary of."""
    assert record.schema
    if record.baseline is None:
        return record.schema
    readings = {name: own.reading for name, own in record.baseline.columns.items()}
    levels = {name: list(own.levels) for name, own in record.baseline.columns.items() if own.levels}
    return record.schema.model_copy(
        update={
            "kinds": {name: own.kind for name, own in readings.items()} | record.schema.kinds,
            "readings": readings | (record.schema.readings or {}),
            "levels": levels | record.schema.levels,
        }
    )


def drift_of(record: Record, columns: Columns, outcome: dict[str, Any] | None) -> Drift:
    """`outcome` has the actual and the expected, if the rows have labels."""
    baseline, schema = record.baseline, record.schema
    if baseline is None or schema is None:
        raise AuctionError("this model keeps no summary of its training data; fit or refit it")
    used, found = set(schema.kinds), {}
    for name, histogram in baseline.columns.items():
        if name in columns:
            known = schema.levels.get(name, ())
            found[name] = _of_column(histogram, columns[name], known) | {"in_model": name in used}
    scorer = record.with_tariff(baseline.scorer) if baseline.scorer else record
    psi: float | None = None
    noise: float | None = None
    if (needed := columns_used(scorer.features)) <= set(columns):
        rows = {ROW: np.arange(len(columns.grid.lines))}
        sums = Predictor(scorer).sums(Table(rows | {name: columns[name] for name in needed}))
        psi, noise = _psi(baseline.score, baseline.score.count(one_score(record.family, sums)))
    return Drift(
        rows=len(columns.grid.lines),
        training_rows=sum(baseline.score.counts),
        score_psi=psi,
        score_noise=noise,
        edited=baseline.scorer is not None,
        columns=found,
        absent=[name for name in baseline.columns if name not in columns],
        actual_vs_expected=outcome,
    )


def _of_column(histogram: Histogram, values: np.ndarray, known: Any) -> dict[str, Any]:
    counts, new = histogram.count(values), Counter[str]()
    if histogram.reading.kind == "text":
        seen = {None, *histogram.levels, *known}
        # Where training had levels too rare to be kept, only a common one can be called new.
        least = 1 if known or not histogram.counts[-2] else max(5, len(values) // 100)
        new = Counter(value for value in values.tolist() if value not in seen)
        new = Counter({level: rows for level, rows in new.items() if rows >= least})
    psi, noise = _psi(histogram, counts)
    return {
        "psi": psi,
        "noise": noise,
        "missing": float(counts[-1] / len(values)),
        "missing_in_training": histogram.counts[-1] / sum(histogram.counts),
        "new_gaps": bool(counts[-1] and not histogram.counts[-1]),
        "new_levels": dict(new.most_common(_MOST_NEW)),
    }


def _psi(histogram: Histogram, counts: np.ndarray) -> tuple[float, float]:
    """sum (new - old) log(new / old), over the shares of at most 20 bins and the gaps, and the
    value that samples of these sizes from one population exceed one time in a hundred.

    Rarer levels are pooled, or their noise would pass for drift. An empty bin gets half a row.
    """
    both = np.array([histogram.counts, counts], float)
    if len(counts) > 21:
        both = np.column_stack([both[:, :19], both[:, 19:-1].sum(axis=1), both[:, -1]])
    both = np.maximum(both[:, both.any(axis=0)], 0.5)
    old, new = both / both.sum(axis=1, keepdims=True)
    noise = special.chdtri(max(len(old) - 1, 1), _BY_CHANCE) * (1 / both.sum(axis=1)).sum()
    return float((new - old) @ np.log(new / old)), float(noise)


def _verdict(psi: float, noise: float) -> str:
    word = next((word for least, word in _VERDICTS if psi >= least), "stable")
    return "within chance" if word != "stable" and psi < noise else word


def _news(column: dict[str, Any]) -> str:
    gaps = [f"gaps in {column['missing']:.1%} of rows"] * column["new_gaps"]
    levels = [f"levels {quote_all(column['new_levels'])}"] * bool(column["new_levels"])
    return "; ".join(gaps + levels)

"""Ends a table's fit by confirming its columns and rules."""

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from auction_core._api.errors import AuctionWarning
from auction_core._api.feature import Feature, columns_used
from auction_core._arrays import as_block, dense, holds_lists
from auction_core._fitting.findings import screen
from auction_core._fitting.findings.columns import Confirmation
from auction_core._fitting.findings.expansions import Candidate, expand
from auction_core._fitting.findings.sources import RULE_COLUMNS
from auction_core._fitting.selection import AuctionResult
from auction_core._formats.tables.cells import as_text
from auction_core._model.findings import Findings
from auction_core._model.record import Record
from auction_core._tasks.rows.inputs import Training
from auction_core._tasks.table.coefficients import forced_columns
from auction_core._tasks.table.wide import BLOCK

_CELLS, _FEWEST_ROWS = 2_000_000, 20_000
"""Beyond so many rows times columns, the rows are sampled. Each column becomes about ten."""
_FEW_COLUMNS = 20  # in a term that says something about each of them

Rule = tuple[str, tuple[str, ...], np.ndarray]
"""Its name, the columns that it reads, and its values (n, width)."""


def with_findings(record: Record, training: Training, result: AuctionResult) -> Record:
    """`training` is as the auction saw it. A confirmation that fails does not cost the fit."""
    family = training.family
    if family.width(training.response) > 1 and not family.classes:
        return record
    forced = forced_columns(record, training.columns)
    reads = [columns_used([feature]) for feature in record.features]
    try:
        found = confirm(
            training,
            _offered(training, result) | set(forced),
            rate=record.config["auction"]["alpha"],
            forced=forced,
            rules=[_rule(feature, result) for feature in result.rules],
            sure=set[str]().union(*(names for names in reads if len(names) <= _FEW_COLUMNS)),
            all_rows=len(result.data.all_responses.values),
        )
    except (MemoryError, np.linalg.LinAlgError) as error:
        cause = "memory ran short" if isinstance(error, MemoryError) else f"it failed ({error})"
        message = f"the model has no findings: while its columns were being confirmed, {cause}"
        warnings.warn(message, AuctionWarning, stacklevel=2)
        return record
    return replace(record, findings=found)


def confirm(
    training: Training,
    offered: Collection[str],
    *,
    rate: float,
    forced: Sequence[str] = (),
    rules: Sequence[Rule] = (),
    sure: Collection[str] = (),
    all_rows: int = 0,
) -> Findings:
    """The findings among the `offered` columns. A screen does not pass over the `sure` ones."""
    count, width = len(training.response.values), len(offered) + len(training.packed) + 1
    if count > (most := max(_CELLS // min(width, 2 * screen.MOST_TESTED), _FEWEST_ROWS)):
        rows = _drawn(training, most)
        columns = {
            name: training.columns[name][rows] for name in training.columns if name in offered
        }
        training = replace(training, columns=columns, response=training.response.take(rows))
        rules = [(name, inputs, values[rows]) for name, inputs, values in rules]
    found = _confirmation(training, offered, forced, rules, sure).findings(rate)
    notes = [
        f"{name} was forced, but varies in too few rows to have an estimate."
        for name in forced
        if not any(name in own.columns for own in found.forced)
    ]
    found = found.model_copy(update={"notes": tuple(notes)})
    return found.noting_sample(len(training.response.values), max(all_rows, count), "rows")


def propensities(training: Training, forced: Sequence[str]) -> dict[str, np.ndarray]:
    """What a regression must hold fixed for its forced columns to be unconfounded."""
    offered = training.columns.keys() - training.hidden
    return _confirmation(training, offered, forced, (), ()).propensities()


def _confirmation(
    training: Training,
    offered: Collection[str],
    forced: Sequence[str],
    rules: Sequence[Rule],
    sure: Collection[str],
) -> Confirmation:
    single = {n: x for n, x in training.columns.items() if n in offered and _is_plain(x)}
    packed, response = list(training.packed) if BLOCK in offered else [], training.response
    names = [*single, *packed]
    block: Any = training.columns.get(BLOCK)
    tested, controls = list(range(len(names))), list[int]()
    if len(names) > screen.MOST_TESTED:
        blocks = [np.column_stack(list(map(_as_line, single.values())))] if single else []
        blocks += [block] if packed else []
        needed = {*sure, *forced, *(name for _, inputs, _ in rules for name in inputs)}
        places = [at for at, name in enumerate(names) if name in needed]
        tested, controls = screen.screened(blocks, training.family, response, places)

    def candidate(at: int, *, hopeful: bool) -> Candidate:
        name = names[at]
        values = single[name] if name in single else dense(block[:, [at - len(single)]])
        if (name,) in response.locators and name not in forced:
            levels = np.array(list(map(as_text, values.tolist())), object)
            return Candidate(name=name, aspects=expand(levels), entity=pd.factorize(levels)[0])
        aspects = expand(values, curves=hopeful)
        return Candidate(name=name, aspects=aspects, forced=name in forced, hopeful=hopeful)

    candidates = [candidate(at, hopeful=True) for at in sorted(tested)]
    candidates += [candidate(at, hopeful=False) for at in sorted(controls)]
    for name, inputs, values in rules:
        aspects = [aspect for x in values.T for aspect in expand(x, curves=False)]
        candidates.append(Candidate(name=name, aspects=aspects, inputs=inputs))
    unseen = len(names) - len(tested) - len(controls)
    return Confirmation(
        [one for one in candidates if one.aspects], training.family, response, unseen
    )


def _is_plain(values: Any) -> bool:
    """Not a block, nor a text's lists of tokens."""
    return values.ndim == 1 and not holds_lists(values)


def _drawn(training: Training, most: int) -> np.ndarray:
    """Rows at random, and the first of each class, since a family expects to meet them all."""
    response = training.response
    rows = np.random.default_rng(0).permutation(len(response.values))[:most]
    firsts = np.unique(response.values, return_index=True)[1] if response.labels else rows[:0]
    return np.union1d(rows, firsts)


def _offered(training: Training, result: AuctionResult) -> set[str]:
    """The columns that the featurizers took, and their duplicates, which would do as well."""
    taken = columns_used(feature for group in result.groups.values() for feature in group)
    visible = {n: x for n, x in training.columns.items() if n not in training.hidden}
    return (taken & {*visible}) | set(_duplicates(visible, taken))


def _duplicates(columns: Mapping[str, np.ndarray], taken: set[str]) -> Iterator[str]:
    def key(values: np.ndarray) -> Any:
        return values.tobytes() if values.dtype != object else tuple(map(str, values.tolist()))

    single = {name: values for name, values in columns.items() if values.ndim == 1}
    if left := [name for name in single if name not in taken]:
        known = {hash(key(values)) for name, values in single.items() if name in taken}
        yield from (name for name in left if hash(key(single[name])) in known)


def _rule(feature: Feature, result: AuctionResult) -> Rule:
    values = as_block(dense(result.fit.evaluator.rows(feature[:RULE_COLUMNS], None)))
    return feature.name, tuple(sorted(columns_used([feature]))), values


def _as_line(values: np.ndarray) -> np.ndarray:
    """Numbers with no gaps, for the screen. A factor is the rank of each level's count."""
    if values.dtype == object:
        codes = pd.factorize(values, sort=True, use_na_sentinel=False)[0]
        return np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes].clip(max=2.0)
    gaps, numbers = np.isnan(values), values.astype(float)
    return (
        np.where(gaps, 0 if gaps.all() else np.median(numbers[~gaps]), numbers)
        if gaps.any()
        else numbers
    )

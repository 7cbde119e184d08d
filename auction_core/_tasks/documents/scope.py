"""Fits the ceiling that keeps a classifier from being sure of a text unlike any that it knows."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from auction_core._api.errors import ConfigError
from auction_core._api.feature import Feature, columns_used, in_order
from auction_core._arrays import as_block
from auction_core._config.plan import Plan
from auction_core._fitting.selection import AuctionResult
from auction_core._model.record import Record
from auction_core._plugins.registry import Registry
from auction_core._recipes.ceiling import Ceiling, unit_rows
from auction_core._recipes.marks import RAW

_MOST_COLUMNS, _MOST_EXAMPLES, _MOST_HELD_OUT = 10_000, 20, 2_000
# The ceiling's log odds for a text as like the others as the average training text is, and what a
# standard deviation of likeness adds. They were chosen on banking77's training file.
_AT_THE_MEAN, _PER_DEVIATION = 1.7, 1.6
_FEW, _MOST_RAISED = 5, 3.3


def with_ceiling(record: Record, plan: Plan[Any], result: AuctionResult) -> Record:
    """The record as it is, unless it classifies by the texts that `model.scope` reads."""
    options, y = plan.config.model, result.data.response.values.astype(int)
    if options.scope is None or options.classifier or not record.labels:
        return record
    used = {name.removeprefix(RAW) for name in columns_used(record.features)}
    for block in result.groups[options.scope][:1]:
        if block.uses_fit or (x := as_block(result.fit.evaluator.rows(block))).dtype.kind != "f":
            raise ConfigError("model.scope must name a group of vectors, such as a bag of words")
        read = block.width > 1 and columns_used([block]) <= used
        if read and (ceiling := _fitted(x, y, np.random.default_rng(plan.config.auction.seed))):
            return _with(record, ceiling.of(block), plan.registry)
    return record


def _with(record: Record, ceiling: Feature, registry: Registry) -> Record:
    steps = (step.transform for step in in_order([ceiling]))
    providers = {step.kind: registry.package_of(step).name for step in steps}
    return replace(record, ceiling=ceiling, providers=providers | record.providers)


def _fitted(x: Any, y: np.ndarray, rng: np.random.Generator) -> Ceiling | None:
    """Likeness is measured against what training texts get when each is left out."""
    centre = None if sparse.issparse(x) else x.mean(axis=0).astype(np.float32)
    x = x[:, :_MOST_COLUMNS] if centre is None else unit_rows(x - centre)
    sums = sparse.csr_array((np.ones(len(y)), (y, np.arange(len(y))))) @ x
    sums = sums.toarray() if sparse.issparse(sums) else sums
    order, sizes = rng.permutation(len(y)), np.bincount(y)
    held = order[:_MOST_HELD_OUT]
    rows, own = x[held], (np.arange(len(held)), y[held])
    products, squares, lengths = rows @ sums.T, (rows * rows).sum(axis=1), (sums**2).sum(axis=1)
    likeness = products / np.sqrt(lengths).clip(min=1e-6)
    others = np.sqrt(np.maximum(lengths[y[held]] - 2 * products[own] + squares, 1e-4))
    likeness[own] = (products[own] - squares) / others
    examples = None
    if centre is not None:
        count = min(sizes.max(), _MOST_EXAMPLES)
        kept = np.array([np.resize(order[y[order] == k], count) for k in range(len(sizes))])
        examples = x[kept].astype(np.float16)
        for k, members in enumerate(kept):
            likeness[:, k] += np.where(held[:, None] == members, 0, rows @ x[members].T).max(axis=1)
    likest = likeness.max(axis=1)
    if (spread := float(likest.std())) < 1e-3:
        return None
    # With more examples of a class, less of it is still to be seen, and only strangers are doubted.
    raised = np.clip(np.log(np.median(sizes) / _FEW), 0, _MOST_RAISED)
    slope = _PER_DEVIATION / spread
    return Ceiling(
        centre=centre,
        means=unit_rows(sums).astype(np.float16),
        examples=examples,
        intercept=float(_AT_THE_MEAN + raised - slope * likest.mean()),
        slope=slope,
    )

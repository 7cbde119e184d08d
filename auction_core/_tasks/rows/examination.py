"""Looks over the training rows before a fit: for identifiers, for leaks and for dependence."""

import logging
import warnings
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from auction_core._api.errors import AuctionWarning
from auction_core._api.family import Family
from auction_core._api.response import Response
from auction_core._config.plan import Plan
from auction_core._formats.problems import quote
from auction_core._formats.tables.cells import is_missing
from auction_core._formats.tables.reading import Columns, find_column
from auction_core._stats.families.gaussian import Gaussian
from auction_core._tasks.rows import inputs, texts
from auction_core._tasks.rows.config import TableData
from auction_core._tasks.rows.dependence.find import with_dependence
from auction_core._tasks.rows.dependence.probes import codes_of
from auction_core._tasks.rows.identifiers import identifiers_in
from auction_core._tasks.rows.inputs import Training
from auction_core._tasks.rows.leaks import leaks_in


class Examination(NamedTuple):
    training: Training
    """With its identifiers hidden, and the dependence on its Response."""
    ignored: list[str]
    """A line for each sort of identifier."""
    leaks: list[str]
    """A warning for each likely leak."""


def examined(training: Training, options: TableData, split: Collection[str] = ()) -> Training:
    """`examine`, with what it finds said aloud."""
    training, ignored, leaks = examine(training, options, split)
    for line in filter(None, [*ignored, training.response.dependence]):
        logging.getLogger("auction").info("%s", line)
    for message in leaks:
        warnings.warn(message, AuctionWarning, stacklevel=2)
    return training


def examine(training: Training, options: TableData, split: Collection[str] = ()) -> Examination:
    """`split` names the columns that are read as prose."""
    columns, response = training.columns, training.response
    shown = {name: x for name, x in columns.items() if name not in training.hidden}
    wanted = {*split, *(find_column(columns, name) for name in options.force)}
    kinds = identifiers_in({name: x for name, x in shown.items() if name not in wanted})
    if len(kinds) == len(shown):  # The one column that there is can only be meant as a predictor.
        kinds = {}
    shown = {name: x for name, x in shown.items() if name not in kinds}
    ignored = [
        f"ignored as {kind}: {', '.join(name for name in kinds if kinds[name] == kind)}"
        for kind in sorted(set(kinds.values()))
    ]
    leaks = [
        f"{quote(name)} is a likely leak: it is the response {quote(response.name)} in another "
        "form. If it will not be known when you predict, name it in data.exclude"
        for name in leaks_in({k: x for k, x in shown.items() if k not in split}, response)
    ]
    if options.dependence:
        keys = {name: (kind, columns[name]) for name, kind in kinds.items()}
        response = with_dependence(shown, response, texts=split, identifiers=keys)
    training = replace(training, response=response, hidden=training.hidden.union(kinds))
    return Examination(training, ignored, leaks)


def examined_sample(training: Training, options: TableData) -> Training:
    """For a sample of rows that lie in parts already, so that dependence can only be named."""
    found = examined(training, options.model_copy(update={"dependence": False}))
    if not options.cluster and (line := examine(training, options).training.response.dependence):
        cause = f"{line.partition(';')[0]}, which a fit in parts cannot allow for by itself"
        warnings.warn(f"{cause}; use data.cluster, or fit in memory", AuctionWarning, stacklevel=2)
    return found


def examine_file(columns: Columns, plan: Plan[Any]) -> tuple[np.ndarray, Examination]:
    """The rows that have a response, and what a fit to them would find. It is for any task on
    rows, so a response that is no plain number is taken as classes."""
    options, is_table = plan.config.data, plan.config.task == "table"
    usual = list(columns)[-1] if is_table else texts.LABEL
    named = inputs.named_in(columns, options.target or usual, options, columns.grid.problems.name)
    rows = np.flatnonzero(~is_missing(columns[named.target]))
    kept = {name: values[rows] for name, values in columns.items()}
    ways = [codes_of(inputs.identifiers(columns, name)[rows]) for name in named.ways]
    response = _response_of(kept.pop(named.target), named.target, plan.family)
    clusters, crossed = [*ways, None, None][:2]
    response = replace(response, clusters=clusters, crossed=crossed)
    hidden = frozenset(
        {*kept} & {named.weight, *named.ways, *named.excluded, *named.roles.values()}
    )
    shown = {name: x for name, x in kept.items() if name not in hidden}
    split = [] if is_table else texts.text_columns(shown, getattr(options, "text", None))
    return rows, examine(Training(kept, Gaussian(), response, hidden), options, split)


def _response_of(y: np.ndarray, name: str, family: Family | None) -> Response:
    codes = codes_of(y)
    if y.dtype.kind == "f" and not (family.classes if family else codes.max(initial=0) < 2):
        return Response(values=y, name=name)
    return Response(values=codes, labels=tuple(range(codes.max(initial=0) + 1)), name=name)

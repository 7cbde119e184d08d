"""From the auction's choice to the Record of a model."""

from dataclasses import replace
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionError, PluginError, plugin_fault
from auction_core._api.feature import in_order
from auction_core._api.final import Coefficients, FinalFit, Selection
from auction_core._config.plan import Plan
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.remainder import as_one_term
from auction_core._ledger import Ledger
from auction_core._model.history import Event, History
from auction_core._model.parts import Estimates
from auction_core._model.profile import Profile
from auction_core._model.record import Record
from auction_core._plugins.registry import DIRECT


def coefficients_of(selection: Selection, usual: FinalFit, chosen: FinalFit | None) -> Coefficients:
    """The result of the config's final fit, or else of the task's, with its terms filled in."""
    fitted = usual.fit(selection) if chosen is None else _checked(chosen, selection)
    return replace(fitted, terms=selection.terms) if fitted.terms is None else fitted


def record_of(
    plan: Plan[Any], data: Dataset, fitted: Coefficients, ledger: Ledger, stopped: str
) -> Record:
    fitted = as_one_term(fitted)
    terms = tuple(fitted.terms or ())
    features = [*(term.feature for term in terms), *(item for item, _ in fitted.background)]
    saved = [data.family, plan.tokenizer, *(feature.transform for feature in in_order(features))]
    packages = {plan.registry.package_of(part) for part in (*plan.components(), *saved)}
    unshrunk = fitted.unshrunk
    record = Record(
        config=plan.resolved(),
        plugins=dict(sorted((item.name, item.version) for item in packages - {DIRECT})),
        providers={item.kind: plan.registry.package_of(item).name for item in saved},
        family=data.family,
        tokenizer=plan.tokenizer,
        labels=data.response.labels,
        terms=terms,
        weights=tuple(fitted.weights),
        intercept=fitted.intercept,
        background=tuple(fitted.background),
        ledger=ledger,
        stopped=stopped,
        dependence=data.response.dependence,
        estimates=None if unshrunk is None else Estimates(unshrunk=unshrunk, errors=fitted.errors),
        chain=fitted._chain,
        tariff=fitted._tariff,
        history=History().then(Event(action="fitted", rows=len(data.all_responses.values))),
        profile=Profile(losses=fitted._losses, bounds=fitted._bounds),
    )
    return record.clipped(fitted._bounds)


def _checked(final: FinalFit, selection: Selection) -> Coefficients:
    """Call a plugin's final fit, and hold it to its contract."""
    try:
        fitted = final.fit(selection)
        terms = selection.terms if fitted.terms is None else fitted.terms
        arrays, width = [fitted.intercept, *fitted.weights], len(selection.start.intercept)
        due = [(width,), *((term.feature.width, width) for term in terms)]
        if (shapes := [array.shape for array in arrays]) != due:
            raise AuctionError(f"its coefficients have the shapes {shapes}, where {due} were due")
        if not all(np.isfinite(array).all() for array in arrays):
            raise AuctionError("some of its coefficients are NaN or infinite")
    except MemoryError:
        raise
    except Exception as error:
        raise PluginError(f"final fit {final.kind!r}: {plugin_fault(error)}") from error
    return fitted

"""The benchmark's way into the product. No part of the rule is repeated here."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from unittest import mock

import numpy as np

from auction_core import Expert, Family, Feature, Featurizer, Response, View
from auction_core._config.document import Document
from auction_core._config.plan import make_plan
from auction_core._config.schema import Config
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.fit import Fit
from auction_core._fitting.selection import AuctionResult, Selector
from auction_core._fitting.serial import score_test_of
from auction_core._plugins.registry import Registry
from auction_core._recipes.table import Table
from auction_core._stats import regression
from auction_core._stats.score_test import Method
from auction_core._tasks.rows.dependence.find import with_dependence

from .cases import Case
from .offers import EXPERTS, PLUGINS
from .worlds import SIGNALS, World

LEVELS = np.array([1e-2, 1e-3, 1e-4])
METHODS: tuple[Method, ...] = ("robust", "classical")


class InOrder(Expert):
    """Offer the signals, then the nulls."""

    kind = "validity.in_order"

    def start(self, view: View) -> list[Feature]:
        return [*view.column("signals"), *view.column("nulls")]


class Known(Featurizer):
    """The columns that the model has from the start."""

    kind = "validity.known"

    def features(self, view: View) -> list[Feature]:
        return [view.column("locked")]


_REGISTRY = Registry([InOrder, Known, *PLUGINS])


def selector_for(rules: Mapping[str, Any], *, offers: str | None) -> Selector[Config]:
    """With `finite` bids nearly all wealth is staked on nulls, the worst case for the promise."""
    expert = {"use": InOrder.kind, "bidder": {"use": "finite"}}
    entries: Mapping[str, Any] = EXPERTS.get(offers, {"all": {}}) if offers else {}
    experts = {name: expert | {"revisit": offers == "columns"} | e for name, e in entries.items()}
    features = {"known": {"use": Known.kind}}
    auction = {**rules, "locked": ["known"]}
    config = Document(
        {"task": "generated", "auction": auction, "features": features, "experts": experts}
    )
    return Selector(make_plan(config, _REGISTRY, ["generated"], lambda task: Config))


def select(
    selector: Selector[Config], case: Case, world: World, nulls: np.ndarray | None = None
) -> AuctionResult:
    """Draw a response. Hold an auction of the signals and `nulls`, or else lock the signals."""
    if nulls is None:
        table = Table({"locked": world.columns})
    else:
        locked, signals = np.split(world.columns, [-SIGNALS], axis=1)
        table = Table({"locked": locked, "signals": signals, "nulls": nulls.T})
    family, drawn = _REGISTRY.find(Family, world.family)(), world.response()
    drawn = drawn if isinstance(drawn, Response) else Response(values=drawn)
    labels = tuple(range(max(drawn.values.max() + 1, 2))) if family.classes else ()
    response = replace(drawn, labels=labels, weights=world.weights, clusters=world.clusters)
    family = family.suited_to(response)
    if world.searched:
        response = with_dependence({"known": world.columns, "nulls": world.nulls(8).T}, response)
    with _as_if_large(case.rough):
        return selector.select(
            Dataset(table, family, replace(response, crossed=world.crossed), case.dtype)
        )


def count_rejections(fit: Fit, nulls: np.ndarray, method: Method) -> np.ndarray:
    """Screen and test candidates, given as rows with a value for each row that the fit uses.

    Returns the number that would be accepted at each level, and then the number tested.
    """
    test, centred = score_test_of(fit.regression, method), nulls - nulls.mean(axis=1, keepdims=True)
    hopes, spanned = test.screen(centred.T)
    hopeful = np.flatnonzero(hopes * test.classes <= LEVELS.max())
    remainders = fit.regression.basis.remove(centred[hopeful].T).values
    p_values = [test.p_value(remainders[at, None], nulls[i, None]) for at, i in enumerate(hopeful)]
    needed = np.maximum(p_values, hopes[hopeful] * test.classes)
    return np.append((needed[:, None] <= LEVELS).sum(axis=0), np.count_nonzero(~spanned))


@contextmanager
def _as_if_large(large: bool) -> Iterator[None]:
    """Small models renew the projection's weights at every refit, because it is cheap."""
    with mock.patch.object(
        regression, "_CHEAP_REWEIGHT", 0 if large else regression._CHEAP_REWEIGHT
    ):
        yield

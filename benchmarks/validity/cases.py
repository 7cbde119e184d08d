"""The cases of the benchmark: a generated world, and the settings that the auction runs with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from . import worlds


@dataclass(frozen=True)
class Case:
    name: str
    world: Callable[[np.random.Generator], worlds.World]
    rules: Mapping[str, Any] = field(default_factory=dict)
    """The `auction` section of the config."""
    rough: bool = False
    """Work as a large text model does: in float32, which also loosens the tolerance of the fit,
    and with the projection's weights renewed only when they have drifted far."""
    effort: float = 1.0
    """Scales the replicates, so that the cases take similar times."""

    offers: str = "columns"
    """What is bid on: `columns`, `learned` candidates, or candidates built from the `fit`."""

    @property
    def dtype(self) -> type:
        return np.float32 if self.rough else np.float64


_TEXT = {"batch": 200, "ridge": 1, "sample": 1500}

CASES = (
    Case("Normal noise", worlds.normal),
    Case("Heteroscedastic noise, products", worlds.heteroscedastic),
    Case("Lognormal noise, 30 ones", worlds.skewed),
    Case("Noise and candidates t(3)", worlds.heavy_tailed),
    Case("One leverage outlier", worlds.outlier),
    Case("Lognormal and heteroscedastic", worlds.skewed_and_heteroscedastic),
    Case("Opposite skews, heteroscedastic", worlds.opposite_skews),
    Case("Lognormal noise whose spread follows the candidate", worlds.skew_along_a_column),
    Case("Case weights, heteroscedastic", worlds.weighted),
    Case("100 equal clusters", worlds.equal_clusters, effort=0.6),
    Case("100 unequal clusters", worlds.unequal_clusters, effort=0.6),
    Case("100 lognormal clusters", worlds.skewed_clusters, effort=0.6),
    Case("Serial dependence, runs of 10", worlds.serial, effort=0.6),
    Case("Serial dependence, runs of 50", worlds.serial_in_long_runs, effort=0.4),
    Case("Serial dependence, 0.8", partial(worlds.serial, rows=500, run=None), effort=0.4),
    Case(
        "Serial dependence, random walks",
        partial(worlds.serial, rows=500, run=None, correlation=1),
        effort=0.2,
    ),
    Case("A panel, clustered both ways", worlds.panel, effort=0.4),
    Case("Wald rule, 20 rows", partial(worlds.few_rows, rows=20)),
    Case("Wald rule, 20 rows, heteroscedastic", partial(worlds.few_rows, rows=20, noise="uneven")),
    Case("Wald rule, 60 rows, heteroscedastic", partial(worlds.few_rows, rows=60, noise="uneven")),
    Case("Wald rule, 60 rows, lognormal", partial(worlds.few_rows, rows=60, noise="skewed")),
    Case("Wald rule, 300 rows", partial(worlds.few_rows, rows=300)),
    Case("Wald rule, 300 rows, opposite skews", partial(worlds.opposite_skews, rows=300)),
    Case(
        "Wald rule, 100 rows, spread follows the candidate",
        partial(worlds.skew_along_a_column, rows=100),
    ),
    Case("Rare events, 10 ones", worlds.rare_events, effort=0.6),
    Case("Nine unbalanced classes, 20 ones", worlds.unbalanced_classes, effort=0.4),
    Case("Twelve classes", worlds.many_classes, effort=0.2),
    Case("Twenty classes, some rare, lognormal candidates", worlds.rare_classes, effort=0.2),
    Case("Five classes in documents", worlds.documents, effort=0.2),
    Case("Correlated nulls", worlds.correlated_nulls),
    Case("Documents, `sample`", worlds.documents, {"sample": 1500}, effort=0.2),
    Case("Near copies, `ridge: 1`", worlds.near_copies, {"ridge": 1}, effort=0.2),
    Case(
        "Near copies of the fit, `ridge: 1`",
        worlds.near_copies_of_the_fit,
        {"ridge": 1},
        effort=0.4,
    ),
    Case(
        "Near copies, `ridge: 1`, rough fit",
        worlds.near_copies,
        {"ridge": 1},
        rough=True,
        effort=0.2,
    ),
    Case("Documents, every shortcut", worlds.documents, _TEXT, rough=True, effort=0.4),
    Case("Near copies, every shortcut", worlds.near_copies, _TEXT, rough=True, effort=0.4),
)

_TWO_PASSES = {"passes": [0.25, 0.25]}


def _learned(name: str, world: Callable[..., worlds.World], **more: Any) -> Case:
    return Case(f"Learned, {name}", world, offers="learned", **{"effort": 0.5, **more})


BIDDING_CASES = (
    Case("Correlated nulls, `batch`", worlds.correlated_nulls, {"batch": 200}),
    Case("Normal noise, revisited", worlds.normal, {"passes": [1e-4, 1e-3, 0.25]}),
    _learned("normal noise", worlds.normal),
    _learned("heteroscedastic", worlds.heteroscedastic),
    _learned("lognormal noise", worlds.skewed),
    _learned("100 unequal clusters", worlds.unequal_clusters),
    _learned("a panel", worlds.panel, effort=0.25),
    _learned("rare events", worlds.rare_events, effort=0.25),
    _learned("nine classes", worlds.unbalanced_classes, effort=0.15),
    _learned("documents, every shortcut", worlds.documents, rules=_TEXT, rough=True, effort=0.15),
    Case("Of the fit, 30 columns", worlds.many_columns, _TWO_PASSES, offers="fit"),
    Case("Of the fit, heteroscedastic", worlds.heteroscedastic, _TWO_PASSES, offers="fit"),
    Case("Of the fit, rare events", worlds.rare_events, _TWO_PASSES, offers="fit", effort=0.6),
    Case(
        "Of the fit, nine classes", worlds.unbalanced_classes, _TWO_PASSES, offers="fit", effort=0.3
    ),
)
"""These change how bids are made or what is bid on, and are measured only in whole runs."""

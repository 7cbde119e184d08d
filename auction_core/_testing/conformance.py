"""Runs the named checks on one component, and reports all that fail."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from auction_core._api.errors import AuctionError, ConfigError
from auction_core._api.learner import Learner
from auction_core._api.plugin import Bidder, Expert, Featurizer
from auction_core._api.view import unknown
from auction_core._config.presets import standard_use
from auction_core._testing import bids, claims, recipes
from auction_core._testing.samples import table_of
from auction_core._testing.trial import Trial, plan_of

Checks = dict[str, Callable[[], Iterator[str]]]

_NAMES = (
    *("deterministic", "finite", "read_only", "saving", "unseen", "alone"),
    *("rowwise", "linear", "commutative", "responses"),
)
_FEATURES = {"inputs": standard_use("conformance")}


def check_component(
    component: Expert | Featurizer | Learner | Bidder,
    *,
    data: Any = None,
    features: Mapping[str, Any] | None = None,
    plugins: Iterable[type] = (),
    skip: Collection[str] = (),
) -> None:
    """Raise an AssertionError that names every check which the component fails.

    Transforms are checked through the expert, featurizer or learner that makes them.

    Args:
        component: An instance, with the options to check it under.
        data: Predictors, as a data frame, a dict of columns, a table's path or a Corpus. By
            default a generated table of numbers, a factor, a date, words and texts.
        features: The groups that it may use, as a config's `features` section. By default there
            is one, `inputs`, with every column. A learner is given all of them together.
        plugins: Classes to use as if a plugin had registered them. If the component's class is
            registered, its Transforms must be too.
        skip: The names of checks that it fails by design.
    """
    __tracebackhide__ = True
    if not isinstance(component, Expert | Featurizer | Learner | Bidder):
        raise TypeError(
            f"expected an instance of Expert, Featurizer, Learner or Bidder, not {component!r}"
        )
    if strays := sorted(set([skip] if isinstance(skip, str) else skip) - set(_NAMES)):
        raise ConfigError(unknown("check", strays[0], _NAMES))
    title = type(component).__name__
    if not isinstance(getattr(component, "kind", None), str):
        raise AssertionError(f'{title} needs a class-level kind, such as kind = "acme.name"')
    if isinstance(component, Bidder):
        checks: Checks = {
            f.__name__: partial(f, component) for f in (bids.deterministic, bids.finite)
        }
    else:
        checks = _recipe_checks(
            component, data, _FEATURES if features is None else features, plugins
        )
    _run(title, {name: check for name, check in checks.items() if name not in skip})


def _recipe_checks(
    component: Expert | Featurizer | Learner,
    data: Any,
    features: Mapping[str, Any],
    plugins: Iterable[type],
) -> Checks:
    title, plan = type(component).__name__, plan_of(features, plugins)
    table = table_of(data)
    try:
        trial = Trial.of(component, table, plan)
    except Exception as error:
        raise AssertionError(f"{title} fails:\n  {_explained('running', error)}") from error
    if not trial.features:
        raise AssertionError(
            f"{title} gave no Feature, so nothing was checked; pass suitable data or features"
        )
    on_trial = recipes.finite, recipes.saving, recipes.unseen, recipes.alone
    on_claims = [claims.rowwise, claims.linear, claims.commutative]
    on_claims += [recipes.responses] * isinstance(component, Learner)
    return {
        "deterministic": partial(recipes.deterministic, trial, table_of(data)),
        "read_only": partial(recipes.read_only, trial, table_of(data)),
        **{check.__name__: partial(check, trial) for check in (*on_trial, *on_claims)},
    }


def _run(title: str, checks: Checks) -> None:
    __tracebackhide__ = True
    faults, cause = [], None
    for name, check in checks.items():
        try:
            if fault := next(check(), None):
                faults.append(f"{name}: {fault}")
        except Exception as error:
            faults.append(_explained(name, error))
            cause = cause or error
    if faults:
        raise AssertionError("\n  ".join([f"{title} fails:", *dict.fromkeys(faults)])) from cause


def _explained(check: str, error: Exception) -> str:
    cause = str(error) if isinstance(error, AuctionError) else f"{type(error).__name__}: {error}"
    if "read-only" in cause:
        return f"read_only: it writes to its input; copy it first ({cause})"
    return f"{check}: {cause}"

"""Everything that a fitted model consists of, and its form in a file."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from auction_core._api.component import decode, encode
from auction_core._api.errors import DataError, PluginError
from auction_core._api.feature import Feature, Transform, in_order
from auction_core._api.ledger import Ledger
from auction_core._config.plan import Plan
from auction_core._fitting.fit import Term
from auction_core._fitting.selection import Selection
from auction_core._formats.archive import read_archive, write_archive
from auction_core._plugins.registry import DIRECT, Registry

_KIND, _VERSION = "model", 1


@dataclass(frozen=True, kw_only=True)
class Record:
    """The scores are `intercept + sum(feature @ weights)` over the terms and the background."""

    config: dict[str, Any]
    plugins: dict[str, str]
    """The version of each package that took part."""
    family: str
    labels: tuple[Any, ...]
    """The classes, or () for a number."""
    terms: Sequence[Term]
    weights: Sequence[np.ndarray]
    """For each term, shape (width, K)."""
    intercept: np.ndarray
    background: Sequence[tuple[Feature, np.ndarray]] = ()
    """Features that were fitted with a penalty and never tested."""
    extras: dict[str, Any] = field(default_factory=dict)
    """What else the task needs: anything that a Transform's field may hold."""
    ledger: Ledger
    stopped: str
    providers: dict[str, str]
    """The package that each transform kind came from."""

    @classmethod
    def of(
        cls,
        plan: Plan[Any],
        selection: Selection,
        *,
        labels: Iterable[Any],
        weights: Sequence[np.ndarray],
        intercept: np.ndarray,
        background: Sequence[tuple[Feature, np.ndarray]] = (),
        extras: dict[str, Any] | None = None,
    ) -> "Record":
        features = [*selection.fit.accepted, *(feature for feature, _ in background)]
        transforms = [feature.transform for feature in in_order(features)]
        packages = {plan.registry.package_of(part) for part in (*plan.components(), *transforms)}
        return cls(
            config=plan.resolved(),
            plugins=dict(sorted((item.name, item.version) for item in packages - {DIRECT})),
            family=selection.fit.family.name,
            labels=tuple(labels),
            terms=tuple(selection.fit.terms),
            weights=tuple(weights),
            intercept=intercept,
            background=tuple(background),
            extras=extras or {},
            ledger=selection.ledger,
            stopped=selection.stopped,
            providers={item.kind: plan.registry.package_of(item).name for item in transforms},
        )


def save_record(record: Record, path: str | os.PathLike[str]) -> None:
    arrays: dict[str, np.ndarray] = {}
    roots = [term.feature for term in record.terms] + [item for item, _ in record.background]
    index = {feature: at for at, feature in enumerate(in_order(roots))}
    meta = {
        **{key: getattr(record, key) for key in ("config", "plugins", "providers", "family")},
        "stopped": record.stopped,
        "labels": encode(record.labels),
        "recipes": [
            {
                "kind": feature.transform.kind,
                "fields": encode(feature.transform, arrays),
                "inputs": [index[item] for item in feature.inputs],
                "name": feature._label,
            }
            for feature in index
        ],
        "terms": [
            {
                "recipe": index[term.feature],
                "name": term.feature.name,
                "weights": encode(weights, arrays),
                **{key: getattr(term, key) for key in ("expert", "round", "p_value")},
            }
            for term, weights in zip(record.terms, record.weights, strict=True)
        ],
        "background": [[index[item], encode(w, arrays)] for item, w in record.background],
        "intercept": encode(record.intercept, arrays),
        "extras": encode(record.extras, arrays),
        "ledger": {"experts": record.ledger.experts, "candidates": record.ledger.candidates},
    }
    arrays.update({f"ledger.{name}": column for name, column in record.ledger.arrays().items()})
    write_archive(path, kind=_KIND, version=_VERSION, meta=meta, arrays=arrays)


def load_record(path: str | os.PathLike[str], registry: Registry) -> Record:
    meta, arrays, _ = read_archive(path, kind=_KIND, version=_VERSION)
    try:
        record = _restore(meta, arrays, registry)
        _check_shapes(record)
    except PluginError as error:
        raise PluginError(f"{path} {error}") from error
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        cause = f"{type(error).__name__}: {str(error).splitlines()[0]}"
        raise DataError(f"{path} is damaged ({cause}).") from error
    return record


def _restore(meta: dict[str, Any], arrays: dict[str, np.ndarray], registry: Registry) -> Record:
    features: list[Feature] = []
    for recipe in meta["recipes"]:
        kind = _transform_type(recipe["kind"], meta["providers"], registry)
        transform = kind.model_validate(decode(recipe["fields"], arrays))
        feature = transform.of(*(features[at] for at in recipe["inputs"]))
        features.append(feature.named(recipe["name"]) if recipe["name"] else feature)
    ledger = {name.removeprefix("ledger."): column for name, column in arrays.items()}
    return Record(
        **{key: meta[key] for key in ("config", "plugins", "providers", "family", "stopped")},
        labels=tuple(decode(meta["labels"], arrays)),
        terms=tuple(
            Term(_named(features[t["recipe"]], t["name"]), t["expert"], t["round"], t["p_value"])
            for t in meta["terms"]
        ),
        weights=tuple(decode(term["weights"], arrays) for term in meta["terms"]),
        intercept=decode(meta["intercept"], arrays),
        background=tuple((features[at], decode(w, arrays)) for at, w in meta["background"]),
        extras=decode(meta["extras"], arrays),
        ledger=Ledger.restore(meta["ledger"]["experts"], meta["ledger"]["candidates"], ledger),
    )


def _named(feature: Feature, name: str) -> Feature:
    """A term keeps the name that it was saved with, however its Transform now describes it."""
    return feature if feature.name == name else feature.named(name)


def _transform_type(kind: str, providers: dict[str, str], registry: Registry) -> type[Transform]:
    entries = [e for e in registry.entries() if (e.role, e.component.kind) == ("transform", kind)]
    if entries:
        return registry.find(Transform, kind)
    package = providers[kind]
    if package == DIRECT.name:
        remedy = "pass its class as Model.load(path, plugins=[...]), or register it in a plugin"
    elif package in registry.broken:
        remedy = f"mend {package}, which failed to load ({registry.broken[package]})"
    else:
        remedy = f"install or upgrade {package}"
    raise PluginError(f"needs the transform {kind!r}, so {remedy}.")


def _check_shapes(record: Record) -> None:
    terms = zip((term.feature for term in record.terms), record.weights, strict=True)
    for feature, weights in (*terms, *record.background):
        if weights.shape != (feature.width, len(record.intercept)):
            raise ValueError(f"the weights of {feature.name} have shape {weights.shape}")

"""The model file: a flat table of recipes, their weights, the typed parts and the ledger."""

import os
import warnings
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel

from auction_core._api.component import Component, decode, encode
from auction_core._api.errors import AuctionWarning, DataError, PluginError
from auction_core._api.family import Family
from auction_core._api.feature import Feature, Transform, in_order
from auction_core._api.term import Term
from auction_core._api.tokenizer import Tokenizer
from auction_core._formats.archive import read_archive, write_archive
from auction_core._ledger import Ledger
from auction_core._model import soundness, steps
from auction_core._model.baseline import Baseline
from auction_core._model.findings import Findings
from auction_core._model.history import History, Loading
from auction_core._model.migration import from_version_1, with_typical_row
from auction_core._model.next_word import NextWord
from auction_core._model.parts import Census, Chain, Estimates, Schema, Stability
from auction_core._model.preparation import Clip, Tokens
from auction_core._model.profile import Profile
from auction_core._model.record import Record
from auction_core._model.rules import RuleOutcomes
from auction_core._model.tariff import Tariff
from auction_core._plugins import files
from auction_core._plugins.registry import DIRECT, ROLES, Registry

_KIND, _VERSION = "model", 3
_PLAIN = ("config", "plugins", "providers", "stopped")
_OF_TERMS = ("expert", "round", "p_value", "learner", "pooled")
_PARTS: dict[str, type[BaseModel]] = {
    "clip": Clip,
    "schema": Schema,
    "estimates": Estimates,
    "census": Census,
    "stability": Stability,
    "findings": Findings,
    "tariff": Tariff,
    "loading": Loading,
    "baseline": Baseline,
    "history": History,
    "chain": Chain,
    "next_word": NextWord,
    "profile": Profile,
    "rules": RuleOutcomes,
}
C = TypeVar("C", bound=Component)


def save_record(record: Record, path: str | os.PathLike[str]) -> None:
    arrays: dict[str, np.ndarray] = {}
    index = {feature: at for at, feature in enumerate(in_order(record.features))}
    meta = {
        **{key: getattr(record, key) for key in _PLAIN},
        "dependence": record.dependence,
        "family": record.family.kind,
        "family_fields": encode(record.family, arrays),
        "tokenizer": [record.tokenizer.kind, encode(record.tokenizer, arrays)],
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
                **{key: getattr(term, key) for key in _OF_TERMS},
            }
            for term, weights in zip(record.terms, record.weights, strict=True)
        ],
        "background": [[index[item], encode(w, arrays)] for item, w in record.background],
        "ceiling": None if record.ceiling is None else index[record.ceiling],
        "intercept": encode(record.intercept, arrays),
        "parts": {name: encode(getattr(record, name), arrays) for name in _PARTS},
        "ledger": {
            "experts": record.ledger.experts,
            "candidates": record.ledger.candidates,
            "reads": list(map(sorted, record.ledger.reads)),
        },
    }
    arrays, meta["steps"] = steps.packed(arrays)
    arrays.update({f"ledger.{name}": column for name, column in record.ledger.arrays().items()})
    write_archive(path, kind=_KIND, version=_VERSION, meta=meta, arrays=arrays)


def load_record(path: str | os.PathLike[str], registry: Registry) -> Record:
    meta, arrays, version = read_archive(path, kind=_KIND, version=_VERSION)
    try:
        steps.unpack(arrays, meta.get("steps", {}))
        soundness.check_digests(arrays)
        record = _restore(meta, arrays, registry)
        if version == 1:
            record = from_version_1(record, decode(meta["extras"], arrays))
        soundness.check_record(record)
        _warn_of_changed_files(record, registry)
        record = with_typical_row(record)
    except PluginError as error:
        raise PluginError(f"{path} {error}") from error
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise DataError(f"{path} is damaged ({cause}).") from error
    return record


def _restore(meta: dict[str, Any], arrays: dict[str, np.ndarray], registry: Registry) -> Record:
    name, fields = meta.get("tokenizer", (Tokenizer.kind, {}))
    rule = _class_of(Tokenizer, name, meta["providers"], registry)
    tokenizer = rule.model_validate(decode(fields, arrays))
    features: list[Feature] = []
    for recipe in meta["recipes"]:
        kind = _class_of(Transform, recipe["kind"], meta["providers"], registry)
        fields = {"tokenizer": tokenizer} if kind is Tokens else decode(recipe["fields"], arrays)
        transform = kind.model_validate(fields)
        feature = transform.of(*(features[at] for at in recipe["inputs"]))
        features.append(feature.named(recipe["name"]) if recipe["name"] else feature)
    ledger = {name.removeprefix("ledger."): column for name, column in arrays.items()}
    family = _class_of(Family, meta["family"], meta["providers"], registry)
    parts: dict[str, Any] = {
        name: _PARTS[name].model_validate(decode(part, arrays))
        for name, part in meta.get("parts", {}).items()
        if part is not None
    }
    return Record(
        **{key: meta[key] for key in _PLAIN},
        **parts,
        dependence=meta.get("dependence"),
        family=family.model_validate(decode(meta.get("family_fields", {}), arrays)),
        tokenizer=tokenizer,
        labels=tuple(decode(meta["labels"], arrays)),
        terms=tuple(
            Term(_named(features[t["recipe"]], t["name"]), **{k: t[k] for k in _OF_TERMS if k in t})
            for t in meta["terms"]
        ),
        weights=tuple(decode(term["weights"], arrays) for term in meta["terms"]),
        intercept=decode(meta["intercept"], arrays),
        ceiling=None if meta.get("ceiling") is None else features[meta["ceiling"]],
        background=tuple((features[at], decode(w, arrays)) for at, w in meta["background"]),
        ledger=Ledger.restore(
            meta["ledger"]["experts"],
            meta["ledger"]["candidates"],
            ledger,
            meta["ledger"].get("reads", ()),
        ),
    )


def _named(feature: Feature, name: str) -> Feature:
    """A term keeps the name that it was saved with, however its Transform now describes it."""
    return feature if feature.name == name else feature.named(name)


def _class_of(base: type[C], kind: str, providers: dict[str, str], registry: Registry) -> type[C]:
    role = next(name for name, known in ROLES.items() if known is base)
    if registry.has(base, kind):
        return registry.find(base, kind)
    package = providers[kind]
    if package == DIRECT.name:
        remedy = "pass its class as Model.load(path, plugins=[...]), or register it in a plugin"
    elif files.is_file(package):
        remedy = (
            f"name the file that defines it: --plugin {package}, or in Python plugins=[{package!r}]"
            f", or around spacy.load, `with auction_core.tools.using_plugins([{package!r}])`"
        )
    elif package in registry.broken:
        remedy = f"mend {package}, which failed to load ({registry.broken[package]})"
    else:
        remedy = f"install or upgrade {package}"
    raise PluginError(f"needs the {role} {kind!r}, so {remedy}.")


def _warn_of_changed_files(record: Record, registry: Registry) -> None:
    """A plugin's file has a digest of its text for a version."""
    transforms = (step.transform for step in in_order(record.features))
    saved: list[Component] = [record.family, record.tokenizer, *transforms]
    used = {own.kind: own for own in saved if files.is_file(record.providers.get(own.kind, ""))}
    for package in set(map(registry.package_of, used.values())):
        if record.plugins.get(package.name, package.version) != package.version:
            message = f"{package.name} has changed since the model was fitted with it"
            warnings.warn(f"{message}, so predictions may have too", AuctionWarning, stacklevel=2)

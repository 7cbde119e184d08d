"""Brings the models of earlier formats up to date as they are read."""

from dataclasses import replace
from typing import Any

from auction_core._api.feature import Transform, columns_used, in_order
from auction_core._formats.tables.dates import YEAR_SECONDS
from auction_core._model.next_word import NextWord
from auction_core._model.parts import Census, Chain, Estimates, Schema
from auction_core._model.preparation import Fill, Lower, Tokens
from auction_core._model.profile import Profile
from auction_core._model.record import Record


def from_version_1(record: Record, extras: dict[str, Any]) -> Record:
    """Version 1 kept its parts in one untyped mapping, and prepared columns outside its recipes."""
    record = replace(record, profile=Profile.model_validate(extras.get("profile", {})))
    steps: dict[str, Transform] = {}
    if "transitions" in extras:
        record = replace(record, chain=Chain.model_validate(extras))
        steps |= {"word": Lower()} if record.config["model"]["lowercase"] else {}
    else:
        record = replace(record, schema=Schema.model_validate(extras))
        steps |= {name: Fill(value=value) for name, value in extras["fills"].items()}
        steps |= dict.fromkeys(extras.get("texts", ()), Tokens())
    if "estimates" in extras:
        estimates = Estimates(unshrunk=extras["estimates"], errors=extras.get("errors"))
        record = replace(record, estimates=estimates)
    if "next_word" in extras:
        record = replace(record, next_word=NextWord.model_validate(extras["next_word"]))
    record = record.on_raw_columns(steps)
    return record.clipped(extras.get("range", extras.get("bounds")))


def with_typical_row(record: Record) -> Record:
    """A table model that was saved with no census gets what its recipes can tell of one."""
    if record.census or not record.schema or record.config["task"] != "table":
        return record
    return replace(record, census=Census(typical=_typical(record, record.schema)))


def _typical(record: Record, schema: Schema) -> dict[str, Any]:
    """The medians and commonest levels that the recipes hold. The rest count as missing."""
    found: dict[str, Any] = dict.fromkeys(schema.kinds)
    for step in in_order(record.features):
        kinds = [item.transform.kind for item in in_order([step])]
        name, fields = min(columns_used([step]), default=""), dict(step.transform)
        if kinds == ["column.v1", "fill.v1"]:
            found[name] = fields["value"]
        elif kinds == ["column.v1", "number.v1"]:
            found[name] = fields["fill"]
        elif kinds == ["column.v1", "year.v1", "number.v1"]:
            found[name] = round((fields["fill"] - 1970) * YEAR_SECONDS)
        elif kinds == ["column.v1", "levels.v1"]:
            found[name] = next(iter(fields["levels"]), None)
        elif kinds == ["column.v1", "one_hot.v1"]:
            # Of two levels, the commoner has no indicator.
            levels = schema.levels.get(name, [])
            others = [level for level in levels if level not in fields["levels"]]
            found[name] = others[0] if others and len(levels) == 2 else fields["levels"][0]
    return found

"""Brings the models of earlier formats up to date as they are read."""

from dataclasses import replace
from typing import Any

from auction_core._api.feature import Transform
from auction_core._model.next_word import NextWord
from auction_core._model.parts import Chain, Estimates, Schema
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
    return record.on_raw_columns(steps).clipped(extras.get("range", extras.get("bounds")))

"""What training learnt about a column, so that later data is read in the same way."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from auction_core._formats.options import Kind
from auction_core._formats.tables.cells import spells_missing
from auction_core._formats.tables.spans import Unit
from auction_core._formats.tables.spelling import unguarded

TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0"), False),
}
_WHOLE = re.compile(r"(-?)0*(\d+)(?:[.,]0+)?")


class Reading(BaseModel):
    """How a column was read. Whatever training did not show is None."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: Kind
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    first_year: int | None = None
    """The start of the hundred years in which a year of two digits falls."""
    zone: str | None = Field(default=None, pattern=r"^[\w/+:-]+$")
    """That of its times: a name, an offset from UTC, or "local" if they named none."""
    unit: Unit | None = None
    """What its numbers count, if the cells were durations or times of day."""


def respellings(values: Iterable[str], levels: Collection[str]) -> dict[str, str]:
    """The level that each value stands for, where another program has spelt it differently.

    So 20.0 is the level 20, 501 is 00501, and TRUE and 1 are True. A value that is a level, or is
    like two of them, is left alone.
    """
    if not (unseen := set(values).difference(levels)):
        return {}
    answers = (plain_spelling(level).lower() for level in levels if not spells_missing(level))
    truths = set(map(TRUTHS.get, answers)) == {True, False}

    def key(value: str) -> str | bool:
        plain = plain_spelling(unguarded(value))
        return TRUTHS.get(plain.lower(), plain) if truths else plain

    counts = Counter(map(key, levels))
    known = {key(level): level for level in levels if counts[key(level)] == 1}
    return {value: known[key(value)] for value in unseen if key(value) in known}


def plain_spelling(value: str) -> str:
    if len(value) < 40 and (whole := _WHOLE.fullmatch(value)):
        return whole[1] + whole[2]
    return value.casefold() if len(value) > 1 else value  # The grades a and A may well differ.

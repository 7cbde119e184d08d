"""The columns of a tariff's file, and how a cell's levels are written in one of them."""

import re
from collections.abc import Iterator

from auction_core._model.tariff import MISSING, OTHER, Span

SHEET = "tariff"
SIDES = (("column", "from", "below", "levels"), ("column_2", "from_2", "below_2", "levels_2"))
COLUMNS = ("table", *SIDES[0], *SIDES[1], "value", "exposure", "low", "high", "note")
ORIGIN = "origin"

_ITEM = re.compile(r"(?:\\.|[^\\|])+", re.DOTALL)


def listed(span: Span) -> str:
    """Levels between bars. A backslash makes the next character part of a level."""
    levels = (
        re.sub(r"[\\|]|^(?=\((missing|other)\)$)", r"\\\g<0>", x, flags=re.I) for x in span.levels
    )
    return " | ".join([*levels, *[OTHER] * span.other, *[MISSING] * span.missing])


def items_in(text: str) -> Iterator[Span]:
    """What `listed` wrote, one by one."""
    for item in filter(None, map(str.strip, _ITEM.findall(text))):
        if item.lower() in (OTHER, MISSING):
            yield Span(other=item.lower() == OTHER, missing=item.lower() == MISSING)
        else:
            yield Span(levels=(re.sub(r"\\(.)", r"\1", item, flags=re.DOTALL),))

"""Reads a database's cells as `predict` reads a file's, whatever types it has given them."""

import unicodedata
from collections import Counter
from collections.abc import Collection
from functools import cache, reduce
from typing import Any

from sqlglot import exp

from auction_core._api.sql import cast, node
from auction_core._formats.tables import zones
from auction_core._formats.tables.cells import MISSING
from auction_core._formats.tables.learnt import TRUTHS, plain_spelling, respellings
from auction_core._formats.tables.spans import SECONDS
from auction_core._model.sql.query import Query

_NO_VALUE = ["", *sorted(MISSING), *(s + w for s in ("", "+", "-") for w in ("inf", "infinity"))]
_DAY = float(SECONDS["days"])
_NESTED = 12  # SQLite limits the depth of an expression.


class Cells:
    """`missing` holds the spellings that the model's config reads as missing."""

    def __init__(self, query: Query, missing: Collection[str]) -> None:
        self._sql, self._missing = query, list(missing)

    def number(self, name: str) -> Any:
        sql, word = self._sql, self._word(name)
        truths = [(word.eq("true"), 1.0), (word.eq("false"), 0.0)]
        if sql.dialect != "sqlite":
            return sql.case(truths, cast(word, "DOUBLE"))
        # SQLite prints a double with too few digits, and casts any text at all to a number.
        cell = sql.keep(sql.source(name))
        plain = exp.Cast(this=cell, to=exp.Var(this="NUMERIC")).eq(cell)
        value = cast(cell, "DOUBLE")
        branches = [(word.is_(None), None), *truths, (plain, value)]
        return sql.case(branches, self._refusal(name, word, "a number"))

    def span(self, name: str, unit: str) -> Any:
        """A duration or a time of day, counted in `unit` as a plain number is."""
        sql, word = self._sql, self._word(name)
        if sql.dialect != "sqlite":
            is_span = exp.or_(*map(word.like, ("%:%", "%day%", "%mon%", "%year%")))
            interval = cast(sql.call("REPLACE", word, "+", ""), "INTERVAL")
            seconds = cast(sql.call("DATE_PART", "epoch", interval), "DOUBLE")
            if sql.dialect == "duckdb":  # It stores 360 days as a year, but counts one as 365.25.
                seconds = seconds - sql.call("DATE_PART", "year", interval) * (5.25 * _DAY)
        else:  # It has no such type, but its casts read a number from the start of any text.
            strays = exp.or_(_glob(word, "*[^-+0-9:., days]*"), _glob(word, "*[0-9]-*"))
            is_span = exp.and_(exp.or_(word.like("%:%"), word.like("% day%")), exp.not_(strays))
            has_days = word.like("%day%")
            later = sql.call("SUBSTR", word, sql.call("INSTR", word, "day"))
            clock = sql.keep(sql.case([(has_days, sql.call("LTRIM", later, "days, "))], word))
            rest = sql.keep(sql.call("SUBSTR", clock, sql.call("INSTR", clock, ":") + 1))
            texts = sql.call("LTRIM", clock, "-"), rest, sql.call("SUBSTR", rest, 4)
            length = sql.keep(
                sql.dot([cast(text, "DOUBLE") for text in texts], [3600.0, 60.0, 1.0])
            )
            days = sql.case([(has_days, cast(word, "DOUBLE"))], 0.0)
            seconds = days * _DAY + sql.case([(clock.like("-%"), -length)], length)
        return sql.case([(is_span, seconds / float(SECONDS[unit]))], self.number(name))

    def date(self, name: str, zone: str | None, *, fractions: bool) -> Any:
        """Seconds since 1970. `zone` is training's: that of a cell with none, or if training's
        times had none, a sign that only a cell's clock counts."""
        sql, word = self._sql, self._word(name)
        text = sql.call("UPPER", word)
        zoned = exp.or_(*(word.like(f"%:%{mark}%") for mark in "+-z"))
        offset = 0.0 if zone is None or zone == zones.LOCAL else zones.fixed_offset(zone)
        if sql.dialect == "sqlite":
            text = sql.keep(self._with_full_zone(sql.keep(text)))
            if zone == zones.LOCAL:
                clock = sql.call("SUBSTR", text, 1, sql.call("LENGTH", text) - 6)
                text = sql.case([(_glob(text, "*:*[+-]??:??"), clock)], text)
            # It would take a number for a Julian day.
            seconds = sql.case([(word.like("____-%"), sql.call("STRFTIME", "%s", text))], None)
            seconds = sql.fill(seconds, self._refusal(name, word, "an ISO date"))
            seconds = cast(seconds, "DOUBLE")
            if fractions:  # The cast stops at any zone.
                fraction = cast(sql.call("SUBSTR", word, 20), "DOUBLE")
                seconds = seconds + sql.case([(word.like("_" * 19 + ".%"), fraction)], 0.0)
            if offset is None:  # It knows no zone by name.
                refusal = self._refusal(name, word, "a time with its offset from UTC")
                seconds = sql.case([(zoned, seconds)], refusal)
            elif offset:
                seconds = seconds - sql.case([(zoned, 0.0)], offset)
            return sql.case([(word.is_(None), None)], seconds)
        if zone == zones.LOCAL:
            clock = sql.call("REGEXP_REPLACE", text, "(:[0-9.]+) ?(Z|[+-][0-9:]+)$", "\\1")
            seconds = sql.call("DATE_PART", "epoch", cast(clock, "TIMESTAMP"))
        else:
            stamp = cast(text, "TIMESTAMP")
            stamp = sql.call("TIMEZONE", zone, stamp) if offset is None else stamp
            bare = sql.call("DATE_PART", "epoch", stamp) - (offset or 0.0)
            in_utc = sql.call("DATE_PART", "epoch", cast(text, "TIMESTAMPTZ"))
            seconds = sql.case([(zoned, in_utc)], bare)
        return seconds if fractions else sql.call("FLOOR", seconds)

    def text(self, name: str, levels: Collection[str], *, any_case: bool) -> Any:
        """A level that another program has spelt differently gets its own spelling back."""
        sql = self._sql
        text = self._text(name)
        if sql.dialect != "sqlite" and not all(level.isascii() for level in levels):
            text = sql.call("NFC_NORMALIZE" if sql.dialect == "duckdb" else "NORMALIZE", text)
        text = sql.keep(
            sql.call("NULLIF", sql.call("REPLACE", text, self._characters(160), " "), "")
        )
        if not levels:
            return text
        keys = [
            *map(plain_spelling, levels),
            *TRUTHS,
            *(word.upper() for word in TRUTHS if len(word) == 1),
        ]
        meant: dict[str, Any] = dict(respellings(keys, levels))
        counts = Counter(map(plain_spelling, levels))
        meant |= {
            level: level
            for level in levels
            if plain_spelling(level) == level and counts[level] == 1
        }
        if sql.dialect == "sqlite":  # It cannot compose accents.
            meant = {unicodedata.normalize("NFD", key): to for key, to in meant.items()} | meant
        if not any_case:  # A database may still have turned a level into a number or a boolean.
            meant = {k: v for k, v in meant.items() if k in TRUTHS or k.lstrip("-").isdecimal()}
        if all(key.lstrip("-").isdecimal() for key in counts):
            meant["nan"] = None  # The column may well be one of doubles.
        key = sql.case([(sql.call("LENGTH", text) > 1, self._folded(text, meant))], text)
        if any(key.lstrip("-").isdecimal() for key in meant):
            key = self._whole(sql.keep(key))
        ifs = [exp.If(this=node(key), true=node(level)) for key, level in sorted(meant.items())]
        respelt = exp.Case(this=sql.keep(key), ifs=ifs, default=text) if ifs else text
        return sql.case([(text.isin(*levels), text)], respelt)

    def _with_full_zone(self, text: Any) -> Any:
        """SQLite takes the zone +01:00, but neither +01 nor +0100."""
        sql = self._sql

        def ends(digits: int) -> Any:
            return _glob(text, "*:*[+-]" + "[0-9]" * digits)

        hours = sql.call("SUBSTR", text, 1, sql.call("LENGTH", text) - 2)
        parted = sql.call("PRINTF", "%s:%s", hours, sql.call("SUBSTR", text, -2))
        return sql.case([(ends(2), sql.call("PRINTF", "%s:00", text)), (ends(4), parted)], text)

    def _folded(self, text: Any, keys: Collection[str]) -> Any:
        """`str.casefold`, wherever it gives one of `keys`. An engine's LOWER may know only ASCII,
        and none spells ß as ss."""
        sql, known = self._sql, "\n".join(keys)
        needed = [pair for pair in _foldings() if pair[1] in known]
        for count, (letter, folded) in enumerate(needed, 1):
            text = sql.call("REPLACE", text, letter, folded)
            text = sql.keep(text) if count % _NESTED == 0 else text
        return sql.call("LOWER", text)

    def _whole(self, text: Any) -> Any:
        """020.0 as 20, and anything but a whole number as it is."""
        sql = self._sql
        short = sql.call("RTRIM", sql.call("RTRIM", text, "0"), ".")
        short = sql.keep(sql.case([(text.like("%.%0"), short)], text))
        whole = sql.call("LTRIM", short, "-0123456789").eq("")
        digits = sql.fill(sql.call("NULLIF", sql.call("LTRIM", short, "0"), ""), "0")
        return sql.case([(whole, digits)], text)

    def _characters(self, *points: int) -> Any:
        made = (
            self._sql.call("CHAR" if self._sql.dialect == "sqlite" else "CHR", p) for p in points
        )
        return reduce(lambda first, then: exp.DPipe(this=first, expression=then), made)

    def _text(self, name: str) -> Any:
        sql = self._sql
        trim = "BTRIM" if sql.dialect == "postgres" else "TRIM"
        text = sql.call(trim, cast(sql.source(name), "TEXT"), self._characters(32, 9, 10, 13, 160))
        if not self._missing:
            return text
        # A code such as -999 may be stored as -999.0.
        codes = self._missing + [f"{code}.0" for code in self._missing if code[-1:].isdigit()]
        text = sql.keep(text)
        return sql.case([(text.isin(*codes), None)], text)

    def _word(self, name: str) -> Any:
        """A number or a date as text in lower case, or NULL if it spells a missing one."""
        word = self._sql.keep(self._sql.call("LOWER", self._text(name)))
        return self._sql.keep(self._sql.case([(word.isin(*_NO_VALUE), None)], word))

    def _refusal(self, name: str, word: Any, what: str) -> Any:
        """SQLite has no way to raise an error, but it quotes a bad JSON path in one."""
        cause = exp.DPipe(this=node(f"the column {name} has what is not {what}: "), expression=word)
        return self._sql.call("JSON_EXTRACT", "{}", cause)


def _glob(text: Any, pattern: str) -> Any:
    return exp.Glob(this=text, expression=node(pattern))


@cache
def _foldings() -> list[tuple[str, str]]:
    """Each letter beyond ASCII that folds to something else, and not just to one ASCII letter."""
    pairs = ((letter, letter.casefold()) for letter in map(chr, range(128, 0x1F000)))
    return [(a, b) for a, b in pairs if a != b and not (len(b) == 1 and b.isascii())]

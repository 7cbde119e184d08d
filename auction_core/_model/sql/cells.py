"""Reads a database's cells as `predict` reads a file's, whatever types it has given them."""

from collections.abc import Collection
from typing import Any

from sqlglot import exp

from auction_core._api.sql import cast, node
from auction_core._formats.tables.cells import MISSING, as_text
from auction_core._formats.tables.numerals import parse_number
from auction_core._model.sql.query import Query

_NO_VALUE = ["", *sorted(MISSING), *(s + w for s in ("", "+", "-") for w in ("inf", "infinity"))]
_TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y"], ("true", "1")),
    **dict.fromkeys(["false", "f", "no", "n"], ("false", "0")),
}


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

    def date(self, name: str) -> Any:
        """Whole seconds since 1970, in UTC if the cell has a zone."""
        sql, word = self._sql, self._word(name)
        text = sql.call("UPPER", word)
        if sql.dialect == "sqlite":
            # It would take a number for a Julian day.
            seconds = sql.case([(word.like("____-%"), sql.call("STRFTIME", "%s", text))], None)
            seconds = sql.fill(seconds, self._refusal(name, word, "an ISO date"))
            return sql.case([(word.is_(None), None)], cast(seconds, "DOUBLE"))
        zoned = exp.or_(*(word.like(f"%:%{mark}%") for mark in "+-z"))
        stamps = [cast(text, kind) for kind in ("TIMESTAMPTZ", "TIMESTAMP")]
        in_utc, as_written = (sql.call("DATE_PART", "epoch", stamp) for stamp in stamps)
        return sql.call("FLOOR", sql.case([(zoned, in_utc)], as_written))

    def text(self, name: str, levels: Collection[str]) -> Any:
        """A level that a database has turned into a number or a boolean gets its spelling back."""
        sql = self._sql
        text = self._text(name)
        if sql.dialect != "sqlite" and not all(level.isascii() for level in levels):
            text = sql.call("NFC_NORMALIZE" if sql.dialect == "duckdb" else "NORMALIZE", text)
        text = sql.keep(sql.call("NULLIF", sql.call("REPLACE", text, "\u00a0", " "), ""))
        spellings = {plain: level for level in levels for plain in _as_typed(level)}
        if not spellings:
            return text
        fraction = exp.and_(text.like("%.%"), exp.not_(text.like("%e%")))
        short = sql.keep(
            sql.case([(fraction, sql.call("RTRIM", sql.call("RTRIM", text, "0"), "."))], text)
        )
        renamed = [
            (short.eq(plain), level) for plain, level in spellings.items() if plain not in levels
        ]
        typed = sql.case([(sql.call("LOWER", short).eq("nan"), None), *renamed], short)
        return sql.case([(sql.keep(self._is_typed(name)), typed)], text)

    def _text(self, name: str) -> Any:
        sql = self._sql
        code = "CHAR" if sql.dialect == "sqlite" else "CHR"
        blanks = node(" ")
        for point in (9, 10, 13, 160):
            blanks = exp.DPipe(this=blanks, expression=sql.call(code, point))
        trim = "BTRIM" if sql.dialect == "postgres" else "TRIM"
        text = sql.call(trim, cast(sql.source(name), "TEXT"), blanks)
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

    def _is_typed(self, name: str) -> Any:
        sql = self._sql
        kind = sql.call("PG_TYPEOF" if sql.dialect == "postgres" else "TYPEOF", sql.source(name))
        start = sql.call("SUBSTR", sql.call("LOWER", cast(kind, "TEXT")), 1, 4)
        return start.isin(
            *("bigi", "bool", "deci", "doub", "floa", "huge", "inte", "nume", "real", "smal"),
            *("tiny", "ubig", "uint", "usma", "utin"),
        )

    def _refusal(self, name: str, word: Any, what: str) -> Any:
        """SQLite has no way to raise an error, but it quotes a bad JSON path in one."""
        cause = exp.DPipe(this=node(f"the column {name} has what is not {what}: "), expression=word)
        return self._sql.call("JSON_EXTRACT", "{}", cause)


def _as_typed(level: str) -> tuple[str, ...]:
    """How the level reads once it has been stored as a number or a boolean, if it can be."""
    if (number := parse_number(level, ".")) is not None:
        return (as_text(number),)
    return _TRUTHS.get(level.lower(), ())

"""The story of one column: its verdict, its offers, its terms, and what stands in for it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.feature import DOCUMENT, SEQUENCE, columns_used
from auction_core._formats.problems import counted
from auction_core._formats.tables.reading import find_column
from auction_core._model import verdicts
from auction_core._model.parts import Trace
from auction_core._model.record import Record
from auction_core._model.summary import aligned, printable

if TYPE_CHECKING:
    import pandas as pd

    from auction_core._model.stand_ins import StandIns

_SHOWN = 12
_FIELDS = ["pass", "expert", "candidate", "outcome", "bid", "level", "p_value", "p_bound"]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Why:
    """Why a column is in a model or not. It prints as `auction why` does."""

    column: str
    verdict: str | None
    """One of "confirmed", "cannot be told apart", "not shown to matter" or "forced". None if
    the model has no findings, or this was no candidate."""
    finding: list[str]
    """The verdict in sentences, with the effect and its interval."""
    terms: list[str]
    """The terms that read it."""
    offers: "pd.DataFrame"
    """The ledger's rounds whose candidates read it."""
    stand_ins: list[tuple[str, float]] | None
    """Terms that do not read it, each with the share of its variance that the column tells. None
    if that was not measured."""
    trace: Trace | None
    """How well the whole score predicts it: the `share` of the score's variance that it explains,
    and the `auc` with which the score picks out certain `rows`."""
    notes: list[str]
    is_column: bool = True

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        name = printable(self.column)
        yield from map(printable, self.finding)
        if not self.is_column:
            yield from map(printable, self.notes)
            return
        yield from [""] * bool(self.finding)
        if self.terms:
            yield f"{name} is in the model, in {counted(len(self.terms), 'term')}:"
            yield from (f"  {printable(term)}" for term in self.terms[:_SHOWN])
            yield from [f"  ... and {len(self.terms) - _SHOWN} more"] * (len(self.terms) > _SHOWN)
        else:
            yield f"{name} is not in the model."
        yield from map(printable, self.notes)
        yield from _of_offers(self.offers) if len(self.offers) else ()
        if self.stand_ins:
            role = "overlap with it" if self.terms else "stand in for it"
            yield from ("", f"These terms {role}. {name} alone predicts this share of each:")
            cells = [[f"{share:.0%}", term] for term, share in self.stand_ins]
            yield from aligned(["share", "term"], cells, "><")
        elif self.stand_ins is not None:
            yield from ("", "No single term stands in for it.")
        if trace := self.trace:
            yield printable(
                f"The whole score picks out the rows where {name} {trace.rows} with an AUC of "
                f"{trace.auc:.2f}, where chance gives 0.5. {name} alone predicts {trace.share:.0%} "
                "of the score."
            )


def known_as(record: Record, column: str) -> str:
    """The column's name as the model spells it. An old model cannot rule any name out, and any
    word may be asked of a text's."""
    if _is_no_column(record, column):
        return column
    try:
        return find_column(sorted(_columns(record)), column, source="the training data")
    except DataError:
        if record.ledger.rounds_reading(column) is None:
            return column
        raise


def _columns(record: Record) -> set[str]:
    names = columns_used(record.features).union(*record.ledger.reads) - {SEQUENCE, DOCUMENT}
    if record.census:
        names |= {*record.census.columns, *record.census.withheld}
    return names | ({record.schema.target} if record.schema else set())


def _is_no_column(record: Record, name: str) -> bool:
    """It is a rule, or a word."""
    found = record.findings
    if any(rule.name == name for rule in (record.rules.outcomes if record.rules else ())):
        return True
    if found is None or found.unit == "column":
        return False
    return verdicts.is_named(found, name) or name not in _columns(record)


def _of_cue(record: Record, name: str) -> Why:
    verdict = verdicts.verdict_on(record.findings, name) if record.findings else None
    notes = [
        f"The rule fires {counted(rule.fires, 'time')} in training. In the auction: {rule.verdict}."
        for rule in (record.rules.outcomes if record.rules else ())
        if rule.name == name
    ]
    offers = record.ledger.to_frame()
    return Why(
        column=name,
        verdict=verdict.word if verdict else None,
        finding=verdict.sentences if verdict else [],
        terms=[term.feature.name for term in record.terms if term.feature.name == name],
        offers=offers.loc[offers["candidate"] == name, _FIELDS],
        stand_ins=None,
        trace=None,
        notes=notes,
        is_column=False,
    )


def why(record: Record, column: str, measured: "StandIns | None") -> Why:
    """What was `measured` on later data takes the place of what the fit measured."""
    if _is_no_column(record, column):
        return _of_cue(record, column)
    terms = [t.feature.name for t in record.terms if column in columns_used([t.feature])]
    notes, census = [], record.census
    rounds = record.ledger.rounds_reading(column)
    if rounds is None:
        named = re.compile(rf"(?<![\w.]){re.escape(column)}(?![\w.])")
        rounds = np.array([bool(named.search(name)) for name in record.ledger.candidates], bool)
        notes.append(
            "This model's ledger has only the names of its candidates, and no bounds. The name was "
            "sought among them, which may miss offers or catch another column's."
        )
    offers = record.ledger.to_frame().loc[rounds, _FIELDS]
    if record.schema and column == record.schema.target:
        notes.append("It is the response.")
    elif offers.empty and census and column in census.withheld:
        notes.append(
            "It was never offered, as it is an identifier, or the config excludes it or gives it "
            "another role."
        )
    elif offers.empty:
        notes.append(
            "No offer of it was found. Ids, constants and duplicates are never offered, and the "
            f"auction stopped with: {record.stopped}."
        )
    elif not terms and (offers["outcome"] == "accepted").any():
        notes.append(
            "A candidate that read it was accepted, but the fit had no use for the column."
        )
    untested = [t for t in record.terms if t.expert is None and column in columns_used([t.feature])]
    if any(not term.is_remainder for term in untested):
        notes.append("It is in a locked term, which the auction did not test.")
    if any(term.is_remainder for term in untested):
        notes.append("The remainder reads it. That term is not tested, and is no evidence.")
    if stable := record.stability:
        used = stable.counts.get(column, 0)
        notes.append(
            f"It was used in {used} of {stable.runs} auctions on half of the {stable.unit}."
        )
    stand_ins, trace = measured or (None, None)
    if measured is None and census:
        stand_ins, trace = census.stand_ins.get(column), census.traces.get(column)
    if stand_ins is None and census and record.schema and column != record.schema.target:
        notes.append("To see which terms stand in for it, give some data with --data.")
    found = record.findings
    tested = found and (verdicts.is_named(found, column) or (census and not offers.empty))
    verdict = verdicts.verdict_on(found, column) if found and tested else None
    return Why(
        column=column,
        verdict=verdict.word if verdict else None,
        finding=verdict.sentences if verdict else [],
        terms=terms,
        offers=offers,
        stand_ins=None if stand_ins is None else list(stand_ins),
        trace=trace,
        notes=notes,
    )


def _of_offers(offers: "pd.DataFrame") -> Iterator[str]:
    counts = offers["outcome"].value_counts()
    outcomes = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items() if count)
    yield from ("", f"It was in {counted(len(offers), 'offer')}: {outcomes}.")
    if counts["spanned"]:
        yield "A spanned candidate adds nothing to the model's terms, and is not tested."
    ranked = offers.assign(least=offers["p_value"].fillna(offers["p_bound"]))
    # A candidate is offered again at higher bids, and its last offer is the one that settled it.
    repeated = offers.duplicated(["expert", "candidate"], keep="last")
    last = ranked[~repeated | (offers["outcome"] == "accepted")]
    experts = [
        [
            str(expert),
            f"{len(own):,}",
            f"{(own['outcome'] == 'accepted').sum():,}",
            f"{own['bid'].max():.1e}",
            _p_value(last[last["expert"] == expert].sort_values("least").iloc[0]),
        ]
        for expert, own in ranked.groupby("expert", observed=True)
    ]
    header = ["expert", "offers", "accepted", "highest bid", "best last p-value"]
    yield from ("", *aligned(header, experts, "<>>>>"))
    last = last.assign(refused=last["outcome"] != "accepted")
    shown = last.sort_values(["refused", "least"], kind="stable")[:_SHOWN].sort_index()
    rounds = [
        [
            str(at),
            r["expert"],
            f"{r['bid']:.1e}",
            f"{r['level']:.1e}",
            _p_value(r),
            r["outcome"],
            r["candidate"],
        ]
        for at, r in shown.iterrows()
    ]
    which = "each" if len(shown) == len(last) else f"the {len(shown)} strongest"
    yield from ("", f"The last offer of {which} of its {counted(len(last), 'candidate')}:")
    header = ["round", "expert", "bid", "level", "p-value", "outcome", "candidate"]
    yield from aligned(header, rounds, "><>>><<")
    yield "Each p-value is of a whole candidate, against the model as it then stood."
    if offers["p_bound"].notna().any():
        yield ">= marks a bound: a quick look refused it, and would have at any level below that."


def _p_value(offer: Any) -> str:
    if not math.isnan(value := offer["p_value"]):
        return f"{value:.1e}" if value else "< 1e-300"
    if not (bound := offer["p_bound"]) > 0:
        return ""
    unit = 10.0 ** (math.floor(math.log10(bound)) - 1)
    return f">= {math.floor(bound / unit) * unit:.1e}"  # Rounded down, so that it is still a bound.

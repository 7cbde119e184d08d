"""Describes a data file for `auction check`, with the readers that a fit would use."""

import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from auction_core._api.errors import AuctionWarning, DataError
from auction_core._formats.opening import PathLike
from auction_core._formats.options import AnyOptions
from auction_core._formats.problems import FileProblems, quote
from auction_core._formats.source import DataFile
from auction_core._formats.tables import reading
from auction_core._formats.tables.cells import as_text, is_missing, kind_of
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.guessing import appears_tagged
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.tagged import read_whole

_SHOWN_LEVELS = 25


@dataclass
class Survey:
    """What was found in a file. `data` is None if a problem kept it from being read."""

    facts: dict[str, str] = field(default_factory=dict)
    columns: list[tuple[str, str, int, str]] = field(default_factory=list)
    """A table's columns: the name, the kind, the number of missing values and a summary."""
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    data: Corpus | reading.Columns | None = None


def survey(path: PathLike, options: AnyOptions, *, tagged: bool | None = None) -> Survey:
    """Read a file as tagged text, as a table or, if `tagged` is None, as it appears to be."""
    found = Survey()
    text = TaggedFile(path, options, tagged)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", AuctionWarning)
        try:
            if tagged or (tagged is None and appears_tagged(text)):
                _survey_corpus(text, found)
            else:
                _survey_table(text, options, found)
        except DataError as error:
            found.problems = _messages(error)
    for warning in caught:
        if isinstance(warning.message, AuctionWarning):
            found.warnings += _messages(warning.message.args[0])
    return found


def _messages(error: object) -> list[str]:
    return error.problems if isinstance(error, FileProblems) else [str(error)]


def _survey_corpus(source: TaggedFile, found: Survey) -> None:
    labelled = source.labelled
    try:
        found.data = corpus = read_whole(source)
    finally:
        found.facts |= source.detected
    marks = corpus.document_starts
    found.facts["documents"] = "none marked" if marks is None else f"{len(marks):,}"
    found.facts["sentences"] = f"{len(corpus):,}"
    found.facts["tokens"] = f"{len(corpus.tokens):,} ({len(set(corpus.tokens)):,} different)"
    if corpus.tags is None:
        found.facts["labels"] = "none, so this file serves only for prediction"
        return
    labels = Counter(span.label for span in corpus.spans())
    found.facts["labels"] = _tally(labels) or "none: every token is outside"
    if corpus.dropped:
        found.facts["dropped spans"] = _tally(Counter(span.label for span in corpus.dropped))
    if len(set(corpus.tags)) == 1:
        cause = f"every token has the tag {quote(corpus.tags[0])}, and a fit needs two classes"
        (found.problems if labelled else found.warnings).append(f"{source.name}: {cause}")


def _survey_table(text: DataFile, options: AnyOptions, found: Survey) -> None:
    grid = reading.read_grid(text)
    try:
        found.data = table = reading.convert(grid, options)
    finally:
        found.facts |= {"format": grid.format, **grid.detected}
    found.facts["rows"] = f"{len(grid.lines):,}"
    found.facts["columns"] = f"{len(table):,}"
    found.columns = [(name, *_describe(column)) for name, column in table.items()]


def check_columns(found: Survey, named: Mapping[str, str | None]) -> None:
    """Add what is wrong with the columns that a config names as its target, cluster and so on."""
    if not isinstance(table := found.data, reading.Columns):
        return
    source = table.grid.problems.name
    for role, wanted in named.items():
        if wanted is None:
            continue
        try:
            name = reading.find_column(table, wanted, source=source)
        except DataError as error:
            found.problems.append(f"data.{role}: {error}")
            continue
        found.facts[role] = name
        values, where = table[name][~is_missing(table[name])], f"{source}: the {role} {quote(name)}"
        if missing := len(table[name]) - len(values):
            found.warnings.append(f"{where} is missing in {missing:,} of {len(table[name]):,} rows")
        if role == "target" and len(set(map(as_text, values.tolist()))) < 2:
            found.problems.append(f"{where} does not vary, so there is nothing to predict")


def _describe(column: np.ndarray) -> tuple[str, int, str]:
    kind, values = kind_of(column), column[~is_missing(column)]
    missing = len(column) - len(values)
    if not len(values):
        return kind, missing, "empty"
    if kind != "text":
        low, high = (as_text(edge.item()) for edge in (values.min(), values.max()))
        return kind, missing, f"constant: {low}" if low == high else f"{low} to {high}"
    if isinstance(values[0], list):
        return "list", missing, f"{np.mean([len(value) for value in values]):.1f} items on average"
    levels = Counter(values)
    if len(levels) <= _SHOWN_LEVELS and max(map(len, levels)) <= 40:
        return kind, missing, _tally(levels)
    words = np.mean([len(value.split()) for value in values])
    return kind, missing, f"{len(levels):,} different values, {words:.1f} words on average"


def _tally(counts: Counter[str]) -> str:
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    shown = ", ".join(f"{label} ({count:,})" for label, count in ranked[:_SHOWN_LEVELS])
    hidden = len(counts) - _SHOWN_LEVELS
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown

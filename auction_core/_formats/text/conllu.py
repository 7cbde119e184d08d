"""CoNLL-U: ten tab-separated columns, comments, and rows that are not tokens."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from auction_core._api.errors import DataError
from auction_core._formats.options import TagOptions
from auction_core._formats.problems import Problems, quote, quote_all
from auction_core._formats.text.columns import document_starts, line_chunks
from auction_core._formats.text.corpus import Corpus, checked
from auction_core._formats.text.schemes import OUTSIDE, detect_scheme

_NAMES = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_ID = re.compile(r"[0-9]+([-.][0-9]+)?")
_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b")
_SPAN_KEY = "NER"


def is_conllu_row(line: str) -> bool:
    return line.count("\t") == len(_NAMES) - 1 and bool(_ID.fullmatch(line.partition("\t")[0]))


def _is_mark(line: str) -> bool:
    return "newdoc" in line and _NEW_DOCUMENT.match(line) is not None


def _column_name(label: str) -> str | None:
    """The column that `label` names or numbers. Anything else is a key of MISC."""
    numbered = {str(number): name for number, name in enumerate(_NAMES, 1)}
    name = numbered.get(label, label.lower())
    return name if name in _NAMES[2:] else None


def _pairs(misc: str) -> dict[str, str]:
    return dict(pair.split("=", 1) for pair in misc.split("|") if "=" in pair)


@dataclass(frozen=True)
class _ConlluOrigin:
    lines: list[str]
    rows: list[int]
    label: str | None

    def render(
        self, corpus: Corpus, tags: Sequence[str], probabilities: Sequence[float] | None
    ) -> str:
        """Put the tags where they would be read from, so that the output is still CoNLL-U."""
        label = self.label or ("upos" if detect_scheme(tags) == "plain" else _SPAN_KEY)
        column = _column_name(label)
        lines = list(self.lines)
        for row, tag in zip(self.rows, tags, strict=True):
            fields = lines[row].rstrip(" \t").split("\t")
            if column:
                fields[_NAMES.index(column)] = tag
            else:
                others = [p for p in fields[-1].split("|") if p.split("=")[0] not in ("_", label)]
                fields[-1] = "|".join([*others, f"{label}={tag}"])
            lines[row] = "\t".join(fields)
        return "\n".join(lines) + "\n"


class ConlluReader:
    def __init__(self, name: str, options: TagOptions, labelled: bool | None) -> None:
        self.problems = Problems(name)
        self.options = options
        self.labelled = labelled
        self.detected: dict[str, str] = {}

    def chunks(self, lines: Iterator[str], size: int | None) -> Iterator[Corpus]:
        for first, chunk, marked in line_chunks(lines, size, _is_mark):
            yield self._parse(first, chunk, marked)

    def _parse(self, first: int, lines: list[str], marked: bool) -> Corpus:
        rows: list[int] = []
        starts: list[int] = []
        marks: list[int] = []
        fields: list[str] = []
        inside = False
        for row, line in enumerate(lines):
            line = line.strip(" \t")
            if _is_mark(line):
                marks.append(row)
            if not line or _is_mark(line):
                inside = False
            elif line[0] != "#" and (token := self._token(line, first + row)):
                if not inside or token[0] == "1":
                    starts.append(len(rows))
                inside = True
                rows.append(row)
                fields += token
        columns = {name: fields[k :: len(_NAMES)] for k, name in enumerate(_NAMES) if k}
        corpus = Corpus(
            tokens=columns.pop("form"),
            sentence_starts=np.array(starts, np.int64),
            document_starts=document_starts(np.array(rows), marks) if marked else None,
            tags=None if self.labelled is False or not rows else self._take_tags(columns),
            scheme=self.options.scheme,
            columns=columns,
            _origin=_ConlluOrigin(lines, rows, self.options.label),
        )
        return checked(corpus, self.problems, lambda token: rows[token] + first)

    def _token(self, line: str, number: int) -> list[str] | None:
        """The fields of a token. A range (3-4), an empty node (8.1) or a bad row gives None."""
        fields = line.split("\t")
        if len(fields) != len(_NAMES) or "" in fields:
            found = len(fields) - fields.count("")
            cause = f"expected CoNLL-U's 10 tab-separated fields but found {found} in {quote(line)}"
            self.problems.add(number, f"{cause} (or use --set data.format=columns)")
        elif fields[0].isdecimal():
            return fields
        elif not _ID.fullmatch(fields[0]):
            self.problems.add(number, f"{quote(fields[0])} is not a token's number")
        return None

    def _take_tags(self, columns: dict[str, list[str]]) -> list[str] | None:
        label = self.options.label or "upos"
        column = _column_name(label)
        self.detected["tags"] = column.upper() if column else f"key {label} of MISC"
        if column and set(columns[column]) != {"_"}:
            return columns.pop(column)
        pairs = {misc: _pairs(misc) for misc in set(columns["misc"])}
        keys = sorted(set().union(*pairs.values()))
        if label in keys:
            return [pairs[misc].get(label, OUTSIDE) for misc in columns["misc"]]
        if self.labelled is None and self.options.label is None:
            return None
        self.problems.raise_any()
        filled = [name for name, values in columns.items() if set(values) != {"_"}]
        raise DataError(
            f"{self.problems.name} has no tags under {quote(label)}; --set data.label=NAME takes "
            f"a column or a key of MISC, and this file has {quote_all(filled + keys, 30) or 'none'}"
        )

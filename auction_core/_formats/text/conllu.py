"""CoNLL-U and CoNLL-U Plus: tab-separated columns, comments, and rows that are not tokens."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.reader import Reader
from auction_core._formats.problems import quote, quote_all
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.lines import document_starts, is_newdoc, line_chunks
from auction_core._formats.text.schemes import OUTSIDE, detect_scheme
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.spellings import UNLABELLED, span_labels

_NAMES = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_ID = re.compile(r"[0-9]+([-.][0-9]+)?")
_DECLARATION = re.compile(r"#\s*global\.columns\s*=(.*)")
_BETWEEN_PAIRS = re.compile(r"(?<! ) *+\| *|(?<![ ;,])[ ;,]++(?=[\w:.-]+=)")
_SPAN_KEY = "NER"
_ADDED_COLUMN = "AUCTION:PREDICTED"
_KEPT = "input_"  # Before the key of a gold tag that a prediction has replaced.


class Conllu(Reader):
    """CoNLL-U, and CoNLL-U Plus with its `global.columns`."""

    kind = "conllu"
    suffixes: ClassVar[tuple[str, ...]] = (".conllu", ".conllup")

    def recognizes(self, source: Any) -> bool:
        rows = source.first_lines()
        number, *rest = next((row for row in rows if row[0] != "#"), "").split("\t")
        is_token = len(rest) == len(_NAMES) - 1 and "-" not in number[:1] and _ID.fullmatch(number)
        is_webanno = rows and rows[0].startswith("#FORMAT=")
        return bool(is_token and not is_webanno) or any(map(_DECLARATION.match, rows))

    def texts(self, source: Any) -> Iterator[Any]:
        declared = next(filter(None, map(_DECLARATION.match, source.first_lines())), None)
        names = tuple(declared[1].lower().split()) if declared else _NAMES
        if "form" not in names or len(set(names)) < len(names):
            raise DataError(f"{source.name}: global.columns must name FORM, and no column twice")
        for chunk in line_chunks(source.lines(), source.size, is_newdoc):
            yield _parse(source, names, *chunk)


def _parse(
    source: TaggedFile, names: tuple[str, ...], first: int, lines: list[str], marked: bool
) -> Corpus:
    rows: list[int] = []
    starts: list[int] = []
    marks: list[int] = []
    fields: list[str] = []
    inside, numbered = False, names[0] == "id"
    for row, line in enumerate(lines):
        line = line.strip(" \t")
        if is_newdoc(line):
            marks.append(row)
        if not line or is_newdoc(line):
            inside = False
        elif not _is_comment(line, names) and (token := _token(source, names, line, first + row)):
            if not inside or (numbered and token[0] == "1"):
                starts.append(len(rows))
            inside = True
            rows.append(row)
            fields += token
    columns = {name: fields[k :: len(names)] for k, name in enumerate(names) if name != "id"}
    tokens, scheme, tags = columns.pop("form"), source.options.scheme, None
    columns.pop(_ADDED_COLUMN.lower(), None)
    choices, label = _Choices(names, columns), source.options.label
    if source.labelled is not False and rows:
        label = label or choices.usual(source)
        tags = choices.take(label, source)
        scheme = scheme or ("plain" if choices.column(label) == "feats" else None)
    corpus = Corpus(
        tokens=tokens,
        sentence_starts=np.array(starts, np.int64),
        document_starts=document_starts(np.array(rows), marks) if marked else None,
        tags=tags,
        scheme=scheme,
        columns=columns,
        _origin=_ConlluOrigin(lines, rows, source.options.label, choices),
    )
    return source.checked(corpus, lambda token: rows[token] + first)


def _is_comment(line: str, names: tuple[str, ...]) -> bool:
    """With no column of ids, a line may start with the token #."""
    return line[0] == "#" and (
        names[0] == "id" or line.count("\t") != len(names) - 1 or not line.count("\t")
    )


def _token(source: TaggedFile, names: tuple[str, ...], line: str, number: int) -> list[str] | None:
    """The fields of a token. A range (3-4), an empty node (8.1) or a bad row gives None."""
    fields = line.split("\t")
    if len(fields) != len(names) or "" in fields:
        found = f"found {len(fields) - fields.count('')} in {quote(line)}"
        cause = f"expected CoNLL-U's {len(names)} tab-separated fields but {found}"
        source.problem(number, f"{cause} (or use --set data.format=columns)")
    elif "id" not in names or (place := fields[names.index("id")]).isdecimal():
        return fields
    elif not _ID.fullmatch(place):
        source.problem(number, f"{quote(place)} is not a token's number")
    return None


class _Choices:
    """The columns and the keys of MISC that could hold the tags."""

    def __init__(self, names: tuple[str, ...], columns: dict[str, list[str]]) -> None:
        self.names, self._columns = names, columns
        self._misc = columns.get("misc", [])
        self._pairs = {misc: _pairs(misc) for misc in set(self._misc)}
        self.keys = sorted(set().union(*self._pairs.values()))

    def column(self, label: str) -> str | None:
        """The column that `label` names or numbers. Anything else is a key of MISC."""
        numbered = {str(number): name for number, name in enumerate(self.names, 1)}
        name = numbered.get(label, label.lower())
        return name if name in self.names and name not in ("id", "form") else None

    def key(self, label: str) -> str:
        alike = [key for key in self.keys if key.lower() == label.lower()]
        return label if label in alike or not alike else alike[0]

    def values(self, label: str) -> list[str]:
        if (column := self.column(label)) == "misc":  # A tag with no key, among any pairs.
            bare = {m: [p for p in m.split("|") if "=" not in p] or ["_"] for m in self._pairs}
            return [bare[misc][0] for misc in self._misc]
        if column:
            return self._columns.get(column, [])
        key = self.key(label)
        tags = {
            m: pairs.get(_KEPT + key, pairs.get(key, OUTSIDE)) for m, pairs in self._pairs.items()
        }
        return [tags[misc] for misc in self._misc]

    def with_spans(self) -> list[str]:
        """Those that hold prefixed tags. Most tokens lack most keys, so O shows nothing."""
        values = {name: set(self.values(name)) for name in self._columns if name != "lemma"}
        for key in self.keys:
            values[key] = {pairs[key] for pairs in self._pairs.values() if key in pairs}
        found = {name: span_labels(list(seen - {OUTSIDE})) for name, seen in values.items()}
        names = [name for name in found if found[name] and not name.startswith(_KEPT)]
        return sorted(names, key=lambda name: "NP" in (found[name] or ()))

    def usual(self, source: TaggedFile) -> str:
        spans, prefer = self.with_spans(), source.options.prefer
        filled = [name for name, values in self._columns.items() if set(values) != {"_"}]
        plain = "upos" if "upos" in self.names or not filled else filled[-1]
        is_plus = prefer is None and self.names != _NAMES
        if spans and source.options.scheme != "plain" and (prefer == "spans" or is_plus):
            if len(spans) > 1:
                cause = f"{quote_all(spans)} each hold spans; the first is taken"
                source.warn(f"{cause}, and --set data.label=NAME chooses")
            return spans[0]
        if spans and prefer is None and plain not in spans and plain in filled:
            hint = f"for the spans under {quote(spans[0])}, use --set data.label={spans[0]}"
            source.warn(f"the tags are taken from {plain.upper()}; {hint}")
        return plain

    def take(self, label: str, source: TaggedFile) -> list[str] | None:
        column, values = self.column(label), self.values(label)
        source.note("tags", column.upper() if column else f"key {self.key(label)} of MISC")
        if column and set(values) - {"_"}:
            del self._columns[column]
            # In FEATS, and among spans, a blank is an answer.
            is_gap = column != "feats" and span_labels(values) is None
            return [UNLABELLED if is_gap and value == "_" else value for value in values]
        if not column and self.key(label) in self.keys:
            if source.labelled is None and source.options.label:  # Read for its own sake.
                return [self._pairs[misc].get(self.key(label), OUTSIDE) for misc in self._misc]
            if _KEPT + self.key(label) in self.keys:
                source.note("predictions", f"set aside for the tags under {_KEPT}{self.key(label)}")
            return values
        if source.labelled is None and source.options.label is None:
            return None
        source.problems.raise_any()
        filled = [name for name, values in self._columns.items() if set(values) != {"_"}]
        raise DataError(
            f"{source.name} has no tags under {quote(label)}; --set data.label=NAME takes a column "
            f"or a key of MISC, and this file has {quote_all(filled + self.keys, 30) or 'none'}"
        )


def _pairs(misc: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in _BETWEEN_PAIRS.split(misc))
    return {key: value for key, equals, value in pairs if equals}


@dataclass(frozen=True)
class _ConlluOrigin:
    lines: list[str]
    rows: list[int]
    label: str | None
    choices: _Choices

    def render(
        self, corpus: Corpus, tags: Sequence[str], probabilities: Sequence[float] | None
    ) -> str:
        """Put the tags where they would be read from, so that the output is still CoNLL-U."""
        if self.choices.names != _NAMES:
            return self._with_column(tags)
        keys = [name for name in self.choices.with_spans() if name in self.choices.keys]
        label = self.label or ("upos" if detect_scheme(tags) == "plain" else [*keys, _SPAN_KEY][0])
        column, key = self.choices.column(label), self.choices.key(label)
        gold = self.choices.values(key) if key in self.choices.keys else tags
        lines = list(self.lines)
        for row, tag, given in zip(self.rows, tags, gold, strict=True):
            fields = lines[row].strip(" \t").split("\t")
            if column:
                fields[_NAMES.index(column)] = tag
            else:
                parts = fields[-1].split("|")
                pairs = [p for x in parts for p in (_BETWEEN_PAIRS.split(x) if key in x else [x])]
                pairs = [p for p in pairs if p.split("=")[0] not in ("_", key, _KEPT + key)]
                kept = [] if given == tag else [f"{_KEPT}{key}={given}"]
                fields[-1] = "|".join([*pairs, *kept, f"{key}={tag}"])
            lines[row] = "\t".join(fields)
        return "\n".join(lines) + "\n"

    def _with_column(self, tags: Sequence[str]) -> str:
        names, predicted = self.choices.names, dict(zip(self.rows, tags, strict=True))
        again = names[-1] == _ADDED_COLUMN.lower()
        lines = [line.strip(" \t") for line in self.lines]
        for row, line in enumerate(lines):
            if _DECLARATION.match(line):
                lines[row] += "" if again else f" {_ADDED_COLUMN}"
            elif line and not _is_comment(line, names):
                own = line.rpartition("\t")[0] if again else line
                lines[row] = f"{own}\t{predicted.get(row, '_')}"
        return "\n".join(lines) + "\n"

"""CoNLL-U and CoNLL-U Plus: tab-separated columns, comments, and rows that are not tokens."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.reader import Reader
from auction_core._formats.problems import quote
from auction_core._formats.text.conllu_tags import BETWEEN_PAIRS, Choices
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.lines import document_starts, is_newdoc, line_chunks
from auction_core._formats.text.schemes import detect_scheme
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.spellings import no_true_tags

_NAMES = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_ID = re.compile(r"[0-9]+([-.][0-9]+)?")
_DECLARATION = re.compile(r"#\s*global\.columns\s*=(.*)")
_SPAN_KEY = "NER"
_ADDED_COLUMN = "AUCTION:PREDICTED"
_PREDICTED = "# predicted = "  # before the name of tags that the input did not have
_ESCAPES = str.maketrans({"%": "%25", "|": "%7C", "=": "%3D"})  # For FEATS within MISC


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
    choices, label = Choices(names, columns), source.options.label
    if source.labelled is not False and rows:
        label = label or choices.usual(source, names != _NAMES)
        if source.labelled and not source.options.label and _PREDICTED + label in lines:
            raise no_true_tags(source.name, f"{label} holds a model's predictions", label)
        tags = choices.take(label, source)
        scheme = scheme or ("plain" if choices.column(label) == "feats" else None)
    corpus = Corpus(
        tokens=tokens,
        sentence_starts=np.array(starts, np.int64),
        document_starts=document_starts(np.array(rows), marks) if marked else None,
        tags=tags,
        scheme=scheme,
        columns=columns,
        _origin=_ConlluOrigin(lines, rows, source.options.label, choices, first == 1),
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


@dataclass(frozen=True)
class _ConlluOrigin:
    lines: list[str]
    rows: list[int]
    label: str | None
    choices: Choices
    is_first: bool
    """Whether the lines open the file."""

    def render(
        self, corpus: Corpus, tags: Sequence[str], probabilities: Sequence[float] | None
    ) -> str:
        """Put the tags where they would be read from, so that the output is still CoNLL-U."""
        if self.choices.names != _NAMES:
            return self._with_column(tags)
        keys = [name for name in self.choices.with_spans() if name in self.choices.keys]
        label = self.label or ("upos" if detect_scheme(tags) == "plain" else [*keys, _SPAN_KEY][0])
        column, key = self.choices.column(label), self.choices.key(label)
        gold, kept_key = self.choices.values(label), self.choices.kept_key(label)
        if is_untagged := not (set(gold) - {"_"} if column else key in self.choices.keys):
            gold = list(tags)
        replaced = ("_", kept_key, None if column else key)
        lines = list(self.lines)
        for row, tag, given in zip(self.rows, tags, gold, strict=True):
            fields = lines[row].strip(" \t").split("\t")
            parts = fields[-1].split("|")
            pairs = [p for x in parts for p in (BETWEEN_PAIRS.split(x) if key in x else [x])]
            pairs = [pair for pair in pairs if pair.split("=")[0] not in replaced]
            pairs += [] if given == tag else [f"{kept_key}={given.translate(_ESCAPES)}"]
            if column == "misc":
                pairs = [tag, *(pair for pair in pairs if "=" in pair)]
            elif column:
                fields[_NAMES.index(column)] = tag
            else:
                pairs.append(f"{key}={tag}")
            fields[-1] = "|".join(pairs) or "_"
            lines[row] = "\t".join(fields)
        if is_untagged and self.is_first and self.rows:
            lines.insert(
                next(r for r, x in enumerate(lines) if x[:1].isdecimal()), _PREDICTED + label
            )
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

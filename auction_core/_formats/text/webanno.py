"""WebAnno TSV 3, as WebAnno and INCEpTION export it: a column for each feature of each layer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from typing import Any

from auction_core._api.errors import DataError
from auction_core._api.reader import Reader
from auction_core._formats.problems import quote, quote_all
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.gold import Aligner, Mention
from auction_core._formats.text.passages import Passage, join
from auction_core._formats.text.schemes import Span, detect_scheme, to_spans
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.spellings import UNLABELLED

_SPAN_LAYER = "#T_SP="
_ADDED_LAYER = "webanno.custom.Predicted"
_PLACE = re.compile(r"([0-9]+)-[0-9]+(\.[0-9]+)?\t([0-9]{1,12})-([0-9]{1,12})\t[^\t]")
_STACKED = re.compile(r"(?:\\.|[^|\\])+")
_VALUE = re.compile(r"(.*?)(?:(?<!\\)\[([0-9]{1,12})\])?", re.DOTALL)
_RESERVED = re.compile(r"[\\\[\]|_;*]|->")
_USUAL = {"spans": "NamedEntity|value", "labels": "POS|PosValue"}


class Webanno(Reader):
    """WebAnno TSV 3, from WebAnno or INCEpTION."""

    kind = "webanno"

    def recognizes(self, source: Any) -> bool:
        return "".join(source.first_lines()[:1]).startswith("#FORMAT=WebAnno TSV 3")

    def texts(self, source: Any) -> Iterator[Any]:
        lines = list(source.lines())
        features = [name for line in lines for name in _features(line)]
        rows = {}
        for row, line in enumerate(lines):
            if (place := _PLACE.match(line)) and line.rstrip("\t").count("\t") >= 2 + len(features):
                rows[row] = place
            elif line.strip() and line[0] != "#":
                cause = f"expected 1-1, offsets, a token and {len(features)} values between tabs"
                source.problem(row + 1, f"{cause}, not {quote(line)}")
        source.problems.raise_any()
        column = None if source.labelled is False else _chosen(source, features, lines, [*rows])
        aligner = Aligner(source)
        passages = [
            _sentence({row: rows[row] for row in group}, column, aligner)
            for _, group in groupby(rows, lambda row: rows[row][1])
        ]
        plain = column is not None and features[column - 3].startswith("POS|")
        for passage in passages if plain else ():
            passage.tags = [tag[2:] for tag in passage.tags or ()]
        corpus = join(passages, source)
        aligner.finish()
        tokens = [row for row, place in rows.items() if not place[2]]
        yield replace(corpus, _origin=_WebannoOrigin(lines, [*rows], tokens, 3 + len(features)))


def _features(line: str) -> list[str]:
    """A span layer's columns, such as NamedEntity|value. One with no features still has one."""
    if not line.startswith(_SPAN_LAYER):
        return []
    layer, *names = line.rstrip().split("|")
    return [f"{re.split('[.=]', layer)[-1]}|{name}" for name in names or [""]]


def _chosen(source: TaggedFile, features: list[str], lines: list[str], rows: list[int]) -> int:
    """The index of the field with the tags."""
    label, usual = source.options.label, _USUAL[source.options.prefer or "spans"]
    if label:
        found = [
            name
            for number, name in enumerate(features, 4)
            if label.lower() in (str(number), name.lower(), *name.lower().split("|"))
        ]
    else:
        found = [name for name in features if not name.startswith(_ADDED_LAYER.split(".")[-1])]
    if len(found) > 1:
        cells = zip(*(lines[row].split("\t")[3:] for row in rows), strict=False)
        filled = [n for n, values in zip(features, cells, strict=False) if _is_filled(values)]
        found = [name for name in found if name in filled]
        found = (
            [usual]
            if usual in found
            else [n for n in found if not n.startswith(("POS|", "Lemma|"))] or found
        )
    if len(found) != 1:
        choice = f"choose with --set data.label=NAME from {quote_all(features) or 'none'}"
        raise DataError(f"{source.name}: it is not clear which layer has the tags; {choice}")
    source.note("tags", found[0])
    return 3 + features.index(found[0])


def _is_filled(values: Sequence[str]) -> bool:
    return any(value[:1] not in "_*" for value in values)


def _sentence(rows: dict[int, re.Match[str]], column: int | None, aligner: Aligner) -> Passage:
    """A span over several tokens has a number, as PER[1]. Row 1-3.1 is a part of the token 1-3."""
    cells = {row: place.string.split("\t") for row, place in rows.items()}
    tokens = [_unescaped(cells[row][2]) for row, place in rows.items() if not place[2]]
    passage = Passage(next(iter(rows)) + 1, {}, tokens, [0] if tokens else [])
    if column is None:
        return passage
    starts = list(accumulate((len(token) + 1 for token in tokens), initial=0))
    found: dict[object, Span] = {}
    unnamed, token, base = set(), -1, 0
    for row, place in rows.items():
        if not place[2]:
            token, base = token + 1, int(place[3])
        start = starts[token] + int(place[3]) - base
        end = start + len(_unescaped(cells[row][2]))
        for value in _STACKED.findall(cells[row][column]):
            label, number = (_VALUE.fullmatch(value) or place).groups()
            if label == "*":  # An annotation that was never given its label.
                unnamed.add(token)
            elif label != "_":
                first = found[number].start if number in found else start
                found[number or (row, value)] = Span(first, end, _unescaped(label))
    offsets = [(start, start + len(word)) for start, word in zip(starts, tokens, strict=False)]
    aligner.tag(passage, " ".join(tokens), offsets, [Mention(span) for span in found.values()])
    passage.tags = [UNLABELLED if at in unnamed else t for at, t in enumerate(passage.tags or ())]
    return passage


def _unescaped(text: str) -> str:
    return re.sub(r"\\([\\\[\]|_;*]|->)", r"\1", text)


@dataclass(frozen=True)
class _WebannoOrigin:
    lines: list[str]
    rows: list[int]
    tokens: list[int]
    column: int

    def render(
        self, corpus: Corpus, tags: Sequence[str], probabilities: Sequence[float] | None
    ) -> str:
        """Add a span layer after the others, since chains and relations must come last."""
        lines, values = list(self.lines), dict[int, str]()
        used = (int(n) for row in self.rows for n in re.findall(r"\[([0-9]{1,12})\]", lines[row]))
        spans = to_spans(tags, corpus.sentence_starts, detect_scheme(tags))
        for number, (start, end, label) in enumerate(spans, max(used, default=0) + 1):
            value = (_RESERVED.sub(r"\\\g<0>", label) or "*") + f"[{number}]" * (end - start > 1)
            values |= dict.fromkeys(self.tokens[start:end], value)
        for row in self.rows:
            fields = lines[row].split("\t")
            fields.insert(self.column, values.get(row, "_"))
            lines[row] = "\t".join(fields)
        header = [
            row for row, line in enumerate(lines) if line.startswith(("#FORMAT", _SPAN_LAYER))
        ]
        again = sum(_ADDED_LAYER in lines[row] for row in header)
        name = f"{_ADDED_LAYER}{again + 1 if again else ''}"
        lines.insert(max(header, default=-1) + 1, f"{_SPAN_LAYER}{name}|value")
        return "\n".join(lines) + "\n"

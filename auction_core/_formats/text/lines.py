"""What the formats with a token on each line share: chunks of lines, and writing them back."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.layout import PREDICTED
from auction_core._formats.text.schemes import OUTSIDE
from auction_core._formats.text.spellings import UNTAGGED, span_labels

DOCUMENT_MARK = "-DOCSTART-"
_NEW_DOCUMENT = re.compile(r"\s*#\s*newdoc\b")
_FILLERS = (DOCUMENT_MARK, "-X-", OUTSIDE, "_", "-")


def is_document_mark(line: str) -> bool:
    return DOCUMENT_MARK in line and line.split(None, 1)[0].startswith(DOCUMENT_MARK)


def is_newdoc(line: str) -> bool:
    return "newdoc" in line and _NEW_DOCUMENT.match(line) is not None


def line_chunks(
    lines: Iterator[str], size: int | None, is_mark: Callable[[str], bool]
) -> Iterator[tuple[int, list[str], bool]]:
    """Cut after about `size` lines: between documents, or between sentences if none is marked.

    Yields the number of the first line, the lines, and whether the file has marks so far.
    """
    first, marked = 1, False
    carried: list[str] = []
    while chunk := [*carried, *islice(lines, size)]:
        marked = marked or any(map(is_mark, chunk))
        carried = []
        for line in lines:
            if is_mark(line) or not (marked or chunk[-1].strip(" \t") or not line.strip(" \t")):
                marked = marked or is_mark(line)
                carried = [line]
                break
            chunk.append(line)
        yield first, chunk, marked
        first += len(chunk)


def document_starts(rows: np.ndarray, marks: Sequence[int]) -> np.ndarray:
    """The token offsets of documents, from the line indices of the tokens and of the marks."""
    starts = np.sort(np.searchsorted(rows, [0, *marks]))  # np.unique would import numpy.ma.
    return starts[np.diff(starts, append=len(rows)) > 0]


@dataclass(frozen=True)
class ColumnOrigin:
    """Adds a last column. As conlleval asks, rows are equally wide and the gold tag comes before.

    `lines` has single delimiters. `gold` is given if the last column will not serve as that.
    If no column has tags of the kind predicted, one of UNTAGGED says so, lest those pass for gold.
    """

    lines: list[str]
    rows: Sequence[int]
    delimiter: str
    gold: Sequence[str] | None = None
    width: int = 0
    marks: Sequence[int] = field(default_factory=list)
    headers: Sequence[int] = field(default_factory=list)
    has_tags: bool = True
    has_spans: bool = True

    def render(
        self, corpus: Corpus, tags: Sequence[str], probabilities: Sequence[float] | None
    ) -> str:
        lines, delimiter, gold = list(self.lines), self.delimiter, self.gold
        if not self.has_tags or not (self.has_spans or span_labels(tags) is None):
            gold = [UNTAGGED] * len(tags)
        for added in (tags,) if gold is None else (gold, tags):
            for row, tag in zip(self.rows, added, strict=True):
                lines[row] += delimiter + tag.replace(delimiter, "_")
        names = [PREDICTED] if gold is None else ["gold", PREDICTED]
        for row in self.marks:
            lines[row] = delimiter.join([*self._mark(lines[row]), *[OUTSIDE] * len(names)])
        for row in self.headers:
            given = lines[row].split(delimiter)
            given[-1:-1] = ["_"] * (self.width - len(given))
            lines[row] = delimiter.join([*self._fitted(given, "_"), *names])
        return "\n".join(lines) + "\n"

    def _mark(self, line: str) -> list[str]:
        """conlleval takes a mark for a token, so its gold tag must be O."""
        first, *rest = line.split(self.delimiter)
        while rest and rest[-1] in _FILLERS and len(rest) != self.width - 1:
            rest.pop()
        if self.width < 2:
            return self._fitted([first, *rest], OUTSIDE)
        rest = rest[:-1] if rest and rest[-1] in _FILLERS else rest
        return [*self._fitted([first, *rest], "-X-", self.width - 1), OUTSIDE]

    def _fitted(self, fields: list[str], filler: str, width: int | None = None) -> list[str]:
        """As many fields as a row has. Any too many are joined to the first."""
        width = width or self.width or len(fields)
        extra = max(len(fields) - width, 0) + 1
        return ["_".join(fields[:extra]), *fields[extra:], *[filler] * (width - len(fields))]

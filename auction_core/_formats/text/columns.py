"""Column files: a token on each line, an empty line after a sentence, -DOCSTART- for a document."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, repeat

import numpy as np

from auction_core._api.errors import DataError
from auction_core._formats import limits
from auction_core._formats.options import TagOptions, delimiter_name
from auction_core._formats.problems import Problems, quote
from auction_core._formats.text.corpus import Corpus, checked
from auction_core._formats.text.schemes import OUTSIDE

DOCUMENT_MARK = "-DOCSTART-"

HEADER = re.compile(r"(words?|tokens?|form)[\t ,;](.*[\t ,;])?(\w+_)?(tags?|labels?|ner)", re.I)
_QUOTED_QUOTE = '""""'


def is_document_mark(line: str) -> bool:
    return DOCUMENT_MARK in line and line.split(None, 1)[0].startswith(DOCUMENT_MARK)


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
    starts = np.unique(np.searchsorted(rows, [0, *marks]))
    return starts[starts < len(rows)]


@dataclass(frozen=True)
class _ColumnOrigin:
    lines: list[str]
    rows: np.ndarray
    marks: list[int]
    headers: list[int]
    delimiter: str

    def render(
        self, corpus: Corpus, tags: Sequence[str], probabilities: Sequence[float] | None
    ) -> str:
        lines = list(self.lines)
        for rows, added in (
            (self.rows.tolist(), tags),
            (self.marks, repeat(OUTSIDE)),
            (self.headers, repeat("predicted")),
        ):
            for row, tag in zip(rows, added, strict=False):
                lines[row] = (
                    lines[row].rstrip(" \t") + self.delimiter + tag.replace(self.delimiter, "_")
                )
        return "\n".join(lines) + "\n"


class ColumnReader:
    """Reads a column file. Its first tokens settle the delimiter and the columns for the rest."""

    def __init__(self, name: str, options: TagOptions, labelled: bool | None) -> None:
        self.problems = Problems(name)
        self.options = options
        self.labelled = labelled
        self.detected: dict[str, str] = {}
        self._delimiter = options.delimiter or " "
        self._width = 0
        self._word = options.word

    def chunks(self, lines: Iterator[str], size: int | None) -> Iterator[Corpus]:
        for first, chunk, marked in line_chunks(lines, size, is_document_mark):
            yield self._parse(first, chunk, marked)

    def _parse(self, first: int, lines: list[str], marked: bool) -> Corpus:
        stripped = [line.strip(" \t") for line in lines]
        marks = [row for row, line in enumerate(stripped) if line.startswith(DOCUMENT_MARK)]
        headers = [0] if first == 1 and HEADER.fullmatch(stripped[0][:200]) else []
        is_token = np.fromiter(map(bool, stripped), bool, len(lines))
        is_token[marks + headers] = False
        rows = np.flatnonzero(is_token)
        columns, kept = self._split([stripped[row] for row in rows.tolist()], rows + first)
        starts = np.flatnonzero(np.diff(rows, prepend=-2)[kept] > 1)
        rows = rows[kept]
        tokens, tags = self._choose(columns, starts) if len(rows) else ([], None)
        corpus = Corpus(
            tokens=tokens,
            sentence_starts=starts,
            document_starts=document_starts(rows, marks) if marked else None,
            tags=tags,
            scheme=self.options.scheme,
            columns=columns,
            _origin=_ColumnOrigin(lines, rows, marks, headers, self._delimiter),
        )
        return checked(corpus, self.problems, lambda token: rows[token] + first)

    def _split(
        self, rows: list[str], numbers: np.ndarray
    ) -> tuple[dict[str, list[str]], np.ndarray]:
        """The columns by their number, and a mask of the rows that have them all."""
        if not rows:
            return {}, np.zeros(0, bool)
        if not (self._width or self.options.delimiter):
            self._delimiter = "\t" if 2 * sum("\t" in row for row in rows) >= len(rows) else " "
        delimiter = self._delimiter
        rows = _single_delimiters(rows, delimiter)
        widths = np.fromiter(map(str.count, rows, repeat(delimiter)), np.int64, len(rows)) + 1
        self._width = self._width or Counter(widths[:10_000].tolist()).most_common(1)[0][0]
        if self._width > limits.COLUMN_FILE_FIELDS:
            limit = f"the limit of {limits.COLUMN_FILE_FIELDS:,} for a column file"
            self.problems.add(numbers[widths.argmax()], f"{widths.max():,} fields, over {limit}")
            self.problems.raise_any()
        self.detected["delimiter"] = name = delimiter_name(delimiter)
        kept = widths == self._width
        for row in np.flatnonzero(~kept):
            self.problems.add(
                numbers[row],
                f"expected {self._width} fields but found {widths[row]} in {quote(rows[row])} "
                f"(split at each {name}; --set data.delimiter=tab or =space chooses)",
            )
        if not kept.all():
            rows = [rows[row] for row in np.flatnonzero(kept).tolist()]
        fields = delimiter.join(rows).split(delimiter)
        if self._is_quoted(fields):
            fields = [_unquoted(field) for field in fields]
        return {str(k + 1): fields[k :: self._width] for k in range(self._width)}, kept

    def _is_quoted(self, fields: list[str]) -> bool:
        """Whether a spreadsheet saved the file: it writes the token " as four of them."""
        if self.options.quoting is not None:
            return self.options.quoting
        return self._delimiter == "\t" and _QUOTED_QUOTE in fields and '"' not in fields

    def _choose(
        self, columns: dict[str, list[str]], starts: np.ndarray
    ) -> tuple[list[str], list[str] | None]:
        """Take the words and the tags out of `columns`."""
        if self._word is None:
            self._word = 2 if self._width > 1 and _counts_tokens(columns["1"], starts) else 1
        self.detected["words"] = f"column {self._word} of {self._width}"
        tokens = self._column(columns, str(self._word), "word")
        if self.labelled is False or (self.labelled is None and not columns):
            return tokens, None
        if not columns:
            self.problems.raise_any()
            raise DataError(
                f"{self.problems.name} has one column, so no tags; a line needs a token and its "
                "tag, and --set data.delimiter=CHARACTER says what separates them"
            )
        label = self.options.label or list(columns)[-1]
        self.detected["tags"] = f"column {label} of {self._width}"
        return tokens, self._column(columns, label, "label")

    def _column(self, columns: dict[str, list[str]], number: str, option: str) -> list[str]:
        if number not in columns:
            raise DataError(
                f"{self.problems.name} has no column {number} for data.{option}; "
                f"choose from {', '.join(islice(columns, 20))}"
            )
        return columns.pop(number)


def _single_delimiters(rows: list[str], delimiter: str) -> list[str]:
    """Reduce each run of padding, as in aligned columns, to one delimiter."""
    text = "\n".join(rows)
    if delimiter == " " and ("  " in text or "\t" in text):
        return re.sub(r"[ \t]+", " ", text).split("\n")
    if delimiter == "\t" and any(pair in text for pair in ("\t\t", " \t", "\t ")):
        return re.sub(r"(?<! ) *+\t[ \t]*", "\t", text).split("\n")
    return rows


def _unquoted(field: str) -> str:
    enclosed = len(field) > 2 and field[0] == field[-1] == '"'
    return field[1:-1].replace('""', '"') if enclosed else field


def _counts_tokens(column: list[str], starts: np.ndarray) -> bool:
    """Whether the column only numbers the tokens, from 0 or 1 in each sentence."""
    head, firsts = column[:200], set(starts[:200].tolist())
    return len(head) > 2 and all(
        value in ("0", "1") if row in firsts or row == 0 else value == str(int(head[row - 1]) + 1)
        for row, value in enumerate(head)
    )

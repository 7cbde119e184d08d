"""Column files: a token on each line, an empty line after a sentence, -DOCSTART- for a document."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, ClassVar

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.reader import Reader
from auction_core._formats import limits
from auction_core._formats.options import delimiter_name
from auction_core._formats.problems import quote
from auction_core._formats.text import layout
from auction_core._formats.text.comments import clear_comments
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.lines import (
    DOCUMENT_MARK,
    ColumnOrigin,
    document_starts,
    is_document_mark,
    is_newdoc,
    line_chunks,
)
from auction_core._formats.text.outline import Outline
from auction_core._formats.text.schemes import OUTSIDE, detect_scheme
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.spellings import (
    BLANKS,
    UNTAGGED,
    is_span_tag,
    no_true_tags,
    respelt,
    span_labels,
)
from auction_core._kernels.fields import columns_of

_MEASURED, _TOP_LINES = 10_000, 20
_QUOTED_QUOTE = '""""'
_KEPT = "kept; conlleval takes none, so for it use --set data.output=conlleval"


class ColumnFile(Reader):
    """A token and its tags on each line, as in the CoNLL tasks."""

    kind = "columns"
    suffixes: ClassVar[tuple[str, ...]] = (".conll", ".iob", ".iob2", ".bio", ".bioes")

    def texts(self, source: Any) -> Iterator[Any]:
        parser = _Parser(source)
        for chunk in line_chunks(source.lines(), source.size, _opens_document):
            yield parser.parse(*chunk)


def _opens_document(line: str) -> bool:
    return is_document_mark(line) or is_newdoc(line)


class _Parser:
    """The first tokens settle the delimiter and the columns for the rest."""

    def __init__(self, source: TaggedFile) -> None:
        self.source, self.options = source, source.options
        self._delimiter = source.options.delimiter or " "
        self._width = 0
        self._header = ""
        self._word = self._label = ""
        self._repeats_gold = False
        self._has_tags = self._has_spans = True

    def parse(self, first: int, lines: list[str], marked: bool) -> Corpus:
        if (shape := Outline(lines)).is_padded:
            shape = Outline(lines := [line.strip(" \t") for line in lines])
        if first == 1:
            tops = list(islice(filter(None, lines), _TOP_LINES))
            top = next((line for line in tops if line[0] != "#"), "")
            self._header = next(filter(layout.header_names, [*tops[:1], top]), "")
        marks, hashed = shape.starting(DOCUMENT_MARK), shape.starting("#")
        headers = [row for row in shape.starting(self._header) if lines[row] == self._header]
        is_token = shape.is_filled
        is_token[marks + headers] = False
        if not self._width:
            self._measure(lines, np.flatnonzero(is_token)[:_MEASURED].tolist())
        single = (shape := _single_delimiters(shape, self._delimiter)).lines
        for row in clear_comments(single, is_token, hashed, self._delimiter, self._width):
            single[row] = lines[row]
            self.source.note("comments", _KEPT if self.source.labelled is False else "skipped")
        rows = np.flatnonzero(is_token)
        columns, kept = self._split(single, rows, first)
        starts = np.flatnonzero(np.diff(rows, prepend=-2)[kept] > 1)
        rows = rows[kept]
        tokens, tags, gold = self._choose(columns, starts) if len(rows) else ([], None, None)
        if len(starts) == 1 and "1" in columns:
            starts = layout.numbered_starts(columns["1"])
        newdocs = [row for row in hashed if is_newdoc(lines[row])]
        corpus = Corpus(
            tokens=tokens,
            sentence_starts=starts,
            document_starts=document_starts(rows, marks + newdocs) if marked else None,
            tags=tags,
            scheme=self.options.scheme,
            columns=columns,
            _origin=ColumnOrigin(
                *(single, rows.tolist(), self._delimiter, gold, self._width, marks, headers),
                has_tags=self._has_tags,
                has_spans=self._has_spans,
            ),
        )
        return self.source.checked(corpus, lambda token: rows[token] + first)

    def _measure(self, lines: list[str], numbers: list[int]) -> None:
        rows = list(map(lines.__getitem__, numbers))
        if not (rows := [row for row in rows if row[0] != "#"] or rows):
            return
        shape = Outline(rows)
        if not self.options.delimiter:
            self._delimiter = "\t" if 2 * np.count_nonzero(shape.counts("\t")) >= len(rows) else " "
        counts = _single_delimiters(shape, self._delimiter).counts(self._delimiter)
        self._width = Counter(counts.tolist()).most_common(1)[0][0] + 1
        self.source.note("delimiter", delimiter_name(self._delimiter))
        if self._width > limits.COLUMN_FILE_FIELDS:
            limit = f"the limit of {limits.COLUMN_FILE_FIELDS:,} for a column file"
            self.source.problem(numbers[0] + 1, f"{self._width:,} fields, over {limit}")
            self.source.problems.raise_any()

    def _split(
        self, lines: list[str], rows: np.ndarray, first: int
    ) -> tuple[dict[str, list[str]], np.ndarray]:
        """The columns by their number, and a mask of the rows that have them all."""
        delimiter, kept = self._delimiter, np.ones(len(rows), bool)
        columns, odd = columns_of(lines, rows.tolist(), delimiter, self._width)
        kept[odd] = False
        for row in rows[odd]:
            self.source.problem(
                row + first,
                f"expected {self._width} fields but found {lines[row].count(delimiter) + 1} in "
                f"{quote(lines[row])} (split at each {delimiter_name(delimiter)}; "
                "--set data.delimiter=tab or =space chooses)",
            )
        if self._is_quoted(columns):
            columns = [list(map(_unquoted, column)) for column in columns]
        return {str(number): column for number, column in enumerate(columns, 1)}, kept

    def _is_quoted(self, columns: list[list[str]]) -> bool:
        """Whether a spreadsheet saved the file: it writes the token " as four of them."""
        if self.options.quoting is not None:
            return self.options.quoting
        firsts = list(islice(chain.from_iterable(zip(*columns, strict=True)), 50))
        all_quoted = bool(firsts) and all(_unquoted(field) != field for field in firsts)
        has_quote = self._delimiter == "\t" and any(_QUOTED_QUOTE in own for own in columns)
        return all_quoted or (has_quote and not any('"' in own for own in columns))

    def _choose(
        self, columns: dict[str, list[str]], starts: np.ndarray
    ) -> tuple[list[str], list[str] | None, list[str] | None]:
        """Take the words and the tags out of `columns`. The third is the gold to write back."""
        source, is_first = self.source, not self._word
        if is_first:
            self._settle_columns(columns, starts)
        tokens = self._column(columns, self._word, "word")
        if source.labelled is False:
            if is_first and self._label in columns and source.is_written_back:
                values, is_last = columns[self._label], self._label == str(self._width)
                self._repeats_gold = not is_last or self._for_conlleval(values) != values
            return tokens, None, self._gold(columns)
        if source.labelled is None and not (columns and self._has_tags):
            return tokens, None, None
        if not columns:
            source.problems.raise_any()
            raise DataError(
                f"{source.name} has one column, so no tags; a line needs a token and its "
                "tag, and --set data.delimiter=CHARACTER says what separates them"
            )
        source.note("tags", f"column {self._label} of {self._width}")
        return tokens, self._column(columns, self._label, "label"), None

    def _settle_columns(self, columns: dict[str, list[str]], starts: np.ndarray) -> None:
        source, options = self.source, self.options
        names = [name.strip('"') for name in layout.header_names(self._header)]
        numbers = dict(zip(names, columns, strict=True)) if len(names) == self._width else {}
        word = next((numbers[name] for name in layout.named("word", list(numbers))), None)
        self._word = str(options.word or word or layout.word_column(columns, starts))
        source.note("words", f"column {self._word} of {self._width}")
        others = {
            number: values
            for number, values in columns.items()
            if number not in (self._word, numbers.get(layout.PREDICTED))
        }
        marked = [number for number, values in others.items() if values[0] == UNTAGGED]
        if marked and numbers.get(options.label or "", options.label) in (None, *marked):
            if source.labelled:
                cause = f"column {self._width} holds a model's predictions"
                raise no_true_tags(source.name, cause, str(self._width))
            self._has_tags = False
        elif options.label:
            self._label = numbers.get(options.label, options.label)
        elif others and (source.labelled is not False or source.is_written_back):
            warn = source.warn if source.labelled is not False else lambda cause: None
            headed = {numbers[name] for name in layout.named("tag", list(numbers))}
            others = {number: others[number] for number in others if number in headed} or others
            self._label = layout.tag_column(others, options.prefer, warn)
            self._has_spans = any(map(_may_be_spans, others.values()))
        else:
            self._has_tags = False
        if any(
            sum(v.count(" ") for v in values[:99]) > 3 * len(values[:99])
            for values in columns.values()
        ):
            source.warn("read as a token on each line; for whole texts, head their column `text`")

    def _gold(self, columns: dict[str, list[str]]) -> list[str] | None:
        return self._for_conlleval(columns[self._label]) if self._repeats_gold else None

    def _for_conlleval(self, values: list[str]) -> list[str]:
        """The script knows a span only by a prefix and a hyphen."""
        if self.options.scheme == "plain" or self.options.prefer == "labels":
            return values
        tags = respelt(values)
        bare = detect_scheme([tag or OUTSIDE for tag in tags]) == "io"
        return [
            f"I-{tag}" if bare and tag and not is_span_tag(tag) and tag != "I" else tag or value
            for tag, value in zip(tags, values, strict=True)
        ]

    def _column(self, columns: dict[str, list[str]], number: str, option: str) -> list[str]:
        if number not in columns:
            raise DataError(
                f"{self.source.name} has no column {number} for data.{option}; "
                f"choose from {', '.join(islice(columns, 20))}"
            )
        return columns.pop(number)


def _may_be_spans(values: list[str]) -> bool:
    """Parts of speech and lemmas are not. Numbers may be, and so may a column of mostly blanks."""
    commonest = Counter(values).most_common(1)[0][0]
    return (
        commonest.isdecimal() or commonest in (OUTSIDE, *BLANKS) or span_labels(values) is not None
    )


def _single_delimiters(shape: Outline, delimiter: str) -> Outline:
    """Reduce each run of padding, as in aligned columns, to one delimiter."""
    if delimiter == " " and ("\t" in shape.text or shape.has_wide_gaps):
        return Outline(re.sub(r"[ \t]+", " ", shape.text).split("\n"))
    if delimiter == "\t" and shape.has_wide_gaps:
        return Outline(re.sub(r"(?<! ) *+\t[ \t]*", "\t", shape.text).split("\n"))
    return shape


def _unquoted(field: str) -> str:
    enclosed = len(field) > 2 and field[0] == field[-1] == '"'
    return field[1:-1].replace('""', '"').strip(" ") if enclosed else field

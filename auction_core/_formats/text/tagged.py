"""The way in and out for text that is tagged or to be tagged, whatever its format."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Literal, Protocol, TextIO

from pydantic import ValidationError

from auction_core._api.errors import ConfigError, DataError
from auction_core._formats.jsonlines import looks_like_json
from auction_core._formats.opening import PathLike, TextFile, format_suffix
from auction_core._formats.options import Scheme, TagOptions
from auction_core._formats.problems import note_detected
from auction_core._formats.text.annotations import AnnotationReader
from auction_core._formats.text.columns import DOCUMENT_MARK, ColumnReader, is_document_mark
from auction_core._formats.text.conllu import ConlluReader, is_conllu_row
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.passages import TextReader
from auction_core._formats.text.schemes import OUTSIDE

CHUNK_TOKENS = 50_000
SUFFIXES = {
    **dict.fromkeys((".conll", ".iob", ".iob2", ".bio", ".bioes"), "columns"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    ".conllu": "conllu",
}


class _Reader(Protocol):
    detected: dict[str, str]

    def __init__(self, name: str, options: TagOptions, labelled: bool | None) -> None: ...

    def chunks(self, lines: Iterator[str], size: int | None) -> Iterator[Corpus]: ...


_READERS: dict[str, type[_Reader]] = {
    "columns": ColumnReader,
    "tsv": ColumnReader,
    "conllu": ConlluReader,
    "jsonl": AnnotationReader,
    "text": TextReader,
}


def read_conll(
    path: PathLike,
    *,
    encoding: str | None = None,
    format: Literal["columns", "conllu", "jsonl", "text"] | None = None,
    delimiter: str | None = None,
    scheme: Scheme | None = None,
    word: int | None = None,
    label: int | str | None = None,
    tag_names: Sequence[str] | None = None,
    misaligned: Literal["error", "expand", "drop"] = "error",
    offsets: Literal["characters", "utf16"] = "characters",
) -> Corpus:
    """Read a column file, CoNLL-U or tagged JSON Lines. A file with no tags gives `tags=None`.

    The options are those of the YAML `data` section, which docs/formats.md describes.
    """
    given = {name: value for name, value in locals().items() if name != "path"}
    try:
        options = TagOptions.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"{first['loc'][0]}={first['input']!r}: {first['msg']}") from None
    return read_tagged(path, options, labelled=None)


def read_tagged(path: PathLike, options: TagOptions, *, labelled: bool | None) -> Corpus:
    """Read a whole file. Its tags are required (True), ignored (False) or taken if present."""
    source = TaggedFile(TextFile(path, options.encoding), options)
    corpus = source.read(labelled)
    note_detected(source.text.name, source.detected)
    return corpus


def stream_tagged(path: PathLike, options: TagOptions) -> Iterator[Corpus]:
    """Read for prediction in chunks of whole documents, or of sentences if none is marked."""
    source = TaggedFile(TextFile(path, options.encoding), options)
    yield from source.chunks(False, CHUNK_TOKENS)
    note_detected(source.text.name, source.detected)


class TaggedFile:
    """One reading of a file. `detected` says what was found, also after a failure."""

    def __init__(self, text: TextFile, options: TagOptions) -> None:
        self.text = text
        self.options = options
        self.detected: dict[str, str] = {}

    def read(self, labelled: bool | None) -> Corpus:
        (corpus,) = self.chunks(labelled, None)
        if corpus.scheme:
            self.detected["scheme"] = corpus.scheme
        return corpus

    def chunks(self, labelled: bool | None, size: int | None) -> Iterator[Corpus]:
        format = self.options.format or detect_format(self.text)
        # Tags were asked for, so what passes for prose is a column file with bad rows.
        if format == "text" and labelled is not False and not self.options.format:
            format = "columns"
        self.detected.update(format=format, encoding=self.text.encoding)
        if format not in _READERS or (format == "text" and labelled):
            raise DataError(
                f"{self.text.name}: the format {format} holds no tags; "
                "use --set data.format=columns, =conllu or =jsonl"
            )
        reader = _READERS[format](self.text.name, self.options, labelled)
        empty = True
        try:
            for corpus in reader.chunks(self.text.lines(), size):
                empty = empty and not corpus.tokens
                yield corpus
        finally:
            self.detected.update(reader.detected)
        if empty:
            raise DataError(f"{self.text.name} holds no tokens")


def detect_format(text: TextFile) -> str:
    """Choose by the suffix and the first lines. A `.txt` file may well hold columns."""
    suffix = format_suffix(text.path)
    rows = [line.strip(" \t") for line in text.head() if line.strip(" \t")]
    if SUFFIXES.get(suffix) in ("jsonl", "conllu"):
        return SUFFIXES[suffix]
    if rows and looks_like_json(rows[0]):
        return "jsonl"
    if is_conllu_row(next((row for row in rows if row[0] != "#"), "")):
        return "conllu"
    if suffix in SUFFIXES or suffix == ".tsv" or any(map(is_document_mark, rows)):
        return "columns"
    return "columns" if _looks_like_columns(rows) else "text"


def _looks_like_columns(rows: list[str]) -> bool:
    """Prose varies in its number of words, and does not end its lines with tags."""
    if not rows:
        return False
    fields = [row.split("\t" if "\t" in row else None, 50) or [row] for row in rows]
    width, alike = Counter(map(len, fields)).most_common(1)[0]
    if 2 * sum(row[-1] == OUTSIDE or row[-1][:2] in ("B-", "I-") for row in fields) > len(rows):
        return True
    if len(rows) < 2 or alike < 0.9 * len(rows) or width > 20:
        return False
    if width == 1:
        return sum(map(len, rows)) < 15 * len(rows)  # Longer lines are a script with no spaces.
    tags = sum(row[-1].isupper() and not row[0].isupper() for row in fields)
    if 2 * tags >= len(rows) and (width == 2 or len(rows) >= 8):
        return True
    return all("\t" in row for row in rows) or (width < 4 and alike >= 50)


def write_tagged(
    corpus: Corpus,
    tags: Sequence[str],
    out: TextIO,
    *,
    probabilities: Sequence[float] | None = None,
) -> None:
    """Write the corpus in its own format with one predicted tag for each token.

    `probabilities` has one value for each predicted span, and only JSON entities carry it.
    A corpus that was sliced or built in memory is written as tab-separated columns.
    """
    if len(tags) != len(corpus.tokens):
        raise DataError(f"there are {len(corpus.tokens)} tokens but {len(tags)} tags")
    if corpus._origin is not None:
        out.write(corpus._origin.render(corpus, tags, probabilities))
        return
    columns = [corpus.tokens, *corpus.columns.values(), *filter(None, [corpus.tags]), tags]
    lines = ["\t".join(fields) + "\n" for fields in zip(*columns, strict=True)]
    mark = "\t".join([DOCUMENT_MARK, *[OUTSIDE] * (len(columns) - 1)]) + "\n\n"
    for start in () if corpus.document_starts is None else corpus.document_starts:
        lines[start] = mark + lines[start]
    for stop in chain(corpus.sentence_starts[1:], [len(lines)] if lines else []):
        lines[stop - 1] += "\n"
    out.writelines(lines)

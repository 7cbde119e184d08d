"""The built-in formats of tagged text, and the choice among them."""

from collections.abc import Iterator
from itertools import chain, islice

from auction_core._api.errors import DataError
from auction_core._api.reader import Reader
from auction_core._formats.jsonlines import read_records
from auction_core._formats.source import reads
from auction_core._formats.tables.readers import Csv, Folder, JsonLines, TextLines, Tsv
from auction_core._formats.text import layout
from auction_core._formats.text.annotations import RecordParser
from auction_core._formats.text.brat import Brat
from auction_core._formats.text.columns import ColumnFile
from auction_core._formats.text.conllu import Conllu
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.docbin import Docbin
from auction_core._formats.text.label_studio import LabelStudio
from auction_core._formats.text.ontonotes import Ontonotes
from auction_core._formats.text.pubtator import Pubtator
from auction_core._formats.text.raw import looks_like_columns, raw_texts
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.spellings import is_span_tag
from auction_core._formats.text.tables import read_table_texts
from auction_core._formats.text.webanno import Webanno
from auction_core._formats.text.word_tag import WordTag

TEXT_READERS = (
    *(Brat, ColumnFile, Conllu, Docbin, LabelStudio),
    *(Ontonotes, Pubtator, Webanno, WordTag),
)

_TITLE_LINES = 6


def choose_reader(source: TaggedFile) -> Reader:
    """A reader of tagged text if one claims the file, and else one of tables or of raw text."""
    stated = source.options.format
    reader = source.reader("texts") or source.reader("table")
    if source.path.is_dir():
        return reader or Folder()
    if reader and not isinstance(reader, ColumnFile) and reader.kind not in (Csv.kind, Tsv.kind):
        return reader
    if isinstance(reader, ColumnFile) and stated:
        return reader
    if table := _table_of_tokens(source, reader):
        return table
    # Where tags are asked for, what passes for prose is a column file with bad rows.
    is_columns = reader or source.labelled is not False or looks_like_columns(source)
    return ColumnFile() if is_columns else TextLines()


def _table_of_tokens(source: TaggedFile, reader: Reader | None) -> Reader | None:
    """A column file parts sentences with empty lines. A table numbers them, or quotes its cells."""
    is_csv, options = reader is not None and reader.kind == Csv.kind, source.options
    rows = source.first_lines()
    if reader and not is_csv and not options.delimiter and _has_only_commas(rows):
        is_csv, reader = True, Csv()
    header = next((row for row in rows[:_TITLE_LINES] if layout.header_names(row)), "")
    names, below = layout.header_names(header), rows[rows.index(header) + 1 :] if header else []
    mark = next((mark for mark in "\t;," if mark in header), None)
    if mark and (reader or any(row.count(mark) == header.count(mark) for row in below[:1])):
        has_ids = layout.named("sentence", names) or layout.named("document", names)
        has_lists = below and below[0].lstrip('"').startswith(("['", '["'))
        is_quoted = mark != "\t" and not options.delimiter
        if has_ids or has_lists or is_quoted or (header != rows[0] and rows[0][0] != "#"):
            number = [line.strip(" \t") for line in source.head()].index(header) + 1
            source.options = options.model_copy(update={"header": number})
            return Tsv() if mark == "\t" else Csv()
    if header and header == rows[0]:
        return None
    if reader and rows and "text" in rows[0].lower().replace('"', "").split("\t"):
        return Tsv()
    if not is_csv or options.delimiter or not any("," in row or ";" in row for row in rows[:3]):
        return None
    if is_span_tag(rows[0].replace(";", ",").rpartition(",")[2].strip(' "')):
        source.options = options.model_copy(update={"header": 0})
    return reader


def _has_only_commas(rows: list[str]) -> bool:
    """Whether a file that is named for tabs has none, and was saved as CSV."""
    return any(all(mark in row and not {*" \t"} & {*row} for row in rows) for mark in ",;")


def read_chunks(reader: Reader, source: TaggedFile) -> Iterator[Corpus]:
    if reader.kind == TextLines.kind:
        if source.labelled:
            hint = "use --set data.format=columns, or another that `auction plugins` lists"
            raise DataError(f"{source.name}: the format text holds no tags; {hint}")
        yield from RecordParser(source).chunks(raw_texts(source))
    elif reader.kind == JsonLines.kind:
        records = read_records(source.lines(), source.problems, source.fractions)
        yield from RecordParser(source).chunks(records)
    elif reads(reader, "texts"):
        with source.blaming(reader):
            items = iter(reader.texts(source))
            first = list(islice(items, 1))
            if first and isinstance(first[0], Corpus):
                yield from chain(first, items)
            else:
                yield from RecordParser(source).chunks(source.numbered(reader, chain(first, items)))
    else:
        source.options = source.options.model_copy(update={"format": reader.kind})
        yield from read_table_texts(source)

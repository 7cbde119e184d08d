"""Whether a file holds tagged text or a table, for `auction check` with no config."""

import re

from auction_core._formats.jsonlines import read_records
from auction_core._formats.problems import Problems
from auction_core._formats.source import reads
from auction_core._formats.tables.parquet import stored_in
from auction_core._formats.text import layout
from auction_core._formats.text.label_studio import LabelStudio
from auction_core._formats.text.lines import is_document_mark
from auction_core._formats.text.raw import looks_like_columns
from auction_core._formats.text.records import is_annotated
from auction_core._formats.text.schemes import detect_scheme
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.spellings import is_span_tag, span_labels
from auction_core._formats.text.tables import class_labels

_SPAN_KEY = re.compile(r'"(start|start_offset|tokens|entities|spans)"\s*:|\[\s*\[\s*\d+,')


def appears_tagged(source: TaggedFile) -> bool:
    """If the file is raw text, `source` is also told that no tags are wanted of it."""
    options, reader = source.options, source.reader("texts") or source.reader("table")
    kind = reader.kind if reader else None
    if kind == LabelStudio.kind and not options.format:
        return bool(_SPAN_KEY.search("\n".join(source.head())))
    if options.scheme or options.label or (reader and reads(reader, "texts")):
        return True
    if kind == "jsonl":
        records = read_records(source.head(), Problems(source.name))
        return any(is_annotated(record) for _, record in records)
    if kind == "parquet":
        return source.path.is_file() and bool(class_labels(stored_in(source).schema()))
    rows = source.first_lines()
    if kind in (None, "csv", "tsv") and (
        _has_tokens_under_a_header(rows) or _starts_with_tags(rows)
    ):
        return True
    if kind not in (None, "tsv", "text") or source.path.is_dir():
        return False
    if not rows or any(map(is_document_mark, rows)):
        return True
    rows = [row for row in rows if row[:2] != "# "] or rows
    if kind == "text" or not any(all(mark in row for row in rows[:5]) for mark in "\t;,|"):
        if kind == "text" or not (kind or looks_like_columns(source)):
            source.labelled = False
        return kind != "tsv"
    has_gaps = len(source.first_lines()) < len(source.head())
    has_sentences = "\t" in rows[0] and has_gaps and max(map(len, rows)) < 100
    has_header = bool(layout.named("tag", layout.header_names(rows[0])))
    tags = ["".join(row.split()[-1:]) for row in rows]
    return has_sentences or has_header or detect_scheme(tags) != "plain"


def _starts_with_tags(rows: list[str]) -> bool:
    """Whether every row, even the first, ends in a comma or a semicolon and a tag such as B-PER."""
    lasts = [re.split("[,;]", row)[-1].strip(' "') for row in rows if row.strip(",;")]
    return all(map(is_span_tag, lasts)) and len(set(lasts)) > 1


def _has_tokens_under_a_header(rows: list[str]) -> bool:
    names = next(filter(None, map(layout.header_names, rows[:6])), [])
    lasts = [re.split("[\t,;]", row)[-1].strip('"') for row in rows[1:]]
    has_lists = bool(lasts) and all(last.endswith("]") for last in lasts)
    is_text = layout.named("sentence", names) or span_labels(lasts) or has_lists
    return bool(layout.named("tag", names) and is_text)

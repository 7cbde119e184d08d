"""Raw text for prediction, and how to tell it from a column file that has no telling name."""

from collections import Counter
from collections.abc import Iterator

from auction_core._formats.text import layout
from auction_core._formats.text.lines import is_document_mark
from auction_core._formats.text.records import Numbered
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.spellings import BLANKS, is_span_tag


def raw_texts(source: TaggedFile) -> Iterator[Numbered]:
    """A document in each line, each paragraph or the whole file."""
    unit = source.options.document
    source.note("document", f"each {unit}")
    held: list[str] = []
    first = 1
    for number, line in enumerate(source.lines(), 1):
        belongs = unit == "file" or bool(line.strip())
        if belongs:
            first = first if held else number
            held.append(line)
        if held and (unit == "line" or not belongs):
            yield first, {"line": first, "text": "\n".join(held)}
            held = []
    if held:
        yield first, {"line": first, "text": "\n".join(held)}


def looks_like_columns(source: TaggedFile) -> bool:
    """Prose varies in its number of words, and does not end its lines with tags."""
    rows = source.first_lines()
    if any(map(is_document_mark, rows)):
        return True
    if not (rows := [row for row in rows if row[:2] != "# "] or rows):
        return False
    fields = [row.split("\t" if "\t" in row else None, 50) or [row] for row in rows]
    width, alike = Counter(map(len, fields)).most_common(1)[0]
    lasts = [row[-1] for row in fields]
    tags = sum(map(is_span_tag, lasts))
    if tags and 2 * (tags + sum(last in BLANKS for last in lasts)) > len(rows):
        return (width == 2 or alike > 2 or "\t" in rows[0]) and 2 * alike > len(rows)
    if len(rows) < 2 or alike < 0.9 * len(rows) or width > 20:
        return False
    if width == 1:
        return sum(map(len, rows)) < 15 * len(rows)  # Longer lines are a script with no spaces.
    if all("\t" in row for row in rows) or len(layout.header_names(rows[0])) == width:
        return True
    return _ends_in_labels(source, fields, width)


def _ends_in_labels(source: TaggedFile, fields: list[list[str]], width: int) -> bool:
    """Parts of speech and surnames both recur. Only the first come in sentences or in capitals."""
    has_sentences = "\n\n" in "\n".join(line.strip() for line in source.head()).strip()
    codes = sum(row[-1].isupper() and not row[0].isupper() for row in fields)
    if 2 * codes >= len(fields) and (width == 2 or len(fields) >= 8):
        if not has_sentences and all(row[0][0].isupper() for row in fields):
            source.warn("read as tokens and tags; if it is raw text, use --set data.format=text")
        return True
    names = sum(row[0].istitle() and row[-1].istitle() for row in fields)
    recur = 4 * len({row[-1] for row in fields}) <= len(fields)
    if not (width < 4 and len(fields) >= 50 and recur and 2 * names < len(fields)):
        return False
    if not has_sentences:
        source.warn("read as raw text; if it is tokens and tags, use --set data.format=columns")
    return has_sentences

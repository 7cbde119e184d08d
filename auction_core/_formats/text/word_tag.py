"""A sentence on each line, with each word joined to its tag: Ann/B-PER, Ann_NNP, Ann|NNP|B-PER."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from auction_core._api.errors import DataError
from auction_core._api.reader import Reader
from auction_core._formats.jsonlines import looks_like_json
from auction_core._formats.problems import quote
from auction_core._formats.text.lines import ColumnOrigin
from auction_core._formats.text.passages import Passage, batches, join
from auction_core._formats.text.source import TaggedFile

_SEPARATORS = "|/_"


class WordTag(Reader):
    """A sentence on each line, as word/TAG, word_TAG or word|TAG."""

    kind = "word-tag"

    def recognizes(self, source: Any) -> bool:
        rows = source.first_lines()
        separator = _separator(rows)
        items = [item for row in rows for item in row[:5000].split()]
        tags = [item.rpartition(separator)[2] for item in items if separator in item[1:-1]]
        if len(tags) < max(0.9 * len(items), 1.5 * len(rows), 2) or looks_like_json(rows[0]):
            return False
        # Paths, dates and names_like_this are joined too, but not to a few short codes.
        codes = [tag for tag in tags if tag.isupper() or not any(map(str.isalnum, tag))]
        few = len(tags) >= 20 and 2 * len(set(tags)) <= len(tags)
        words = [tag for tag in tags if tag[:1].isalpha() and "." not in tag]
        return 2 * len(codes) > len(tags) or (few and 2 * len(words) > len(tags))

    def texts(self, source: Any) -> Iterator[Any]:
        rows = source.first_lines()
        separator = source.options.delimiter or _separator(rows)
        source.note("separator", separator)
        # A word may hold the separator, so only what every item has counts as a field.
        counts = [item.count(separator) for row in rows for item in row.split()]
        fields = min(filter(None, counts), default=1)
        label = {str(k): k for k in range(2, fields + 2)}.get(
            source.options.label or str(fields + 1), 0
        )
        if not label and source.labelled is not False:
            raise DataError(
                f"{source.name}: data.label must number a field, from 2 to {fields + 1}"
            )
        for batch in batches(_sentences(source, separator, fields, label), source.size):
            corpus = join(batch, source)
            items = [item for passage in batch for item in passage.record["items"]]
            others = [k for k in range(1, fields + 1) if corpus.tags is None or k + 1 != label]
            columns = {str(k + 1): [item[k] for item in items] for k in others}
            # Written back as a column file, since a reader could not tell a second tag from a word.
            lines = [line for p in batch for line in [*map("\t".join, p.record["items"]), ""]]
            rows = [row for row, line in enumerate(lines) if line]
            yield replace(corpus, columns=columns, _origin=ColumnOrigin(lines, rows, "\t"))


def _separator(rows: list[str]) -> str:
    items = [item for row in rows for item in row[:5000].split()]
    return max(_SEPARATORS, key=lambda separator: sum(separator in item[1:] for item in items))


def _sentences(source: TaggedFile, separator: str, fields: int, label: int) -> Iterator[Passage]:
    for number, line in enumerate(source.lines(), 1):
        items = [
            item.rsplit(separator, fields) for item in line.replace("\t", " ").split(" ") if item
        ]
        if bad := [item for item in items if len(item) <= fields or not all(item)]:
            found = quote(separator.join(bad[0]))
            source.problem(number, f"{found} is not a word and its tag, joined by {separator}")
        elif items:
            tags = None if source.labelled is False else [item[label - 1] for item in items]
            yield Passage(number, {"items": items}, [item[0] for item in items], [0], tags=tags)

"""PubTator: a title and an abstract, then a line for each mention or relation."""

import re
from collections.abc import Iterator
from typing import Any

from auction_core._api.reader import Reader, Record, Source
from auction_core._formats.problems import quote
from auction_core._formats.text.alignment import as_counted

_PASSAGE = re.compile(r"([^|\s]+)\|([a-z])\|(.*)", re.DOTALL)
_MENTION = re.compile(
    r"[^\t]+\t([0-9]{1,12})\t([0-9]{1,12})\t([^\t]*)\t([^\t]+)(?:\t(.*))?", re.DOTALL
)
_RELATION = re.compile(r"[^\t]+\t[^\t0-9][^\t]*(?:\t[^\t]*){2,}")


class Pubtator(Reader):
    """PubTator's titles and abstracts, with their mentions."""

    kind = "pubtator"

    def recognizes(self, source: Source) -> bool:
        title = _PASSAGE.fullmatch(next(filter(str.strip, source.head()), ""))
        return title is not None and title[2] == "t"

    def texts(self, source: Source) -> Iterator[Record]:
        first, record = 0, dict[str, Any]()
        for number, line in enumerate(source.lines(), 1):
            passage, mention = _PASSAGE.fullmatch(line), _MENTION.fullmatch(line)
            if passage and (passage[2] == "t" or passage[1] != record.get("id")):
                if record:
                    yield first, _joined(record)
                first, record = number, {"id": passage[1], "text": [passage[3]], "spans": []}
            elif passage:
                record["text"].append(passage[3])
            elif not line.strip():
                continue
            elif line.partition("\t")[0] != record.get("id"):
                source.problem(number, f"{quote(line)} lacks the id of the title above it")
            elif mention:
                start, end, text, label, concept = mention.groups()
                span = {"start": int(start), "end": int(end), "label": label, "text": text}
                record["spans"].append(span | ({"concept": concept} if concept else {}))
            elif _RELATION.fullmatch(line):
                record.setdefault("relations", []).append(line.split("\t")[1:])
            else:
                cause = "expected an id, a start, an end, a mention and its type, between tabs"
                source.problem(number, f"{cause}, not {quote(line)}")
        if record:
            yield first, _joined(record)


def _joined(record: dict[str, Any]) -> dict[str, Any]:
    """Offsets count one character between the title and the abstract."""
    forms = (" ".join(parts) for parts in (record["text"], map(str.rstrip, record["text"])))
    return record | {"text": as_counted(forms, record["spans"])}

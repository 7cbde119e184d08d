"""brat's standoff files: each NAME.txt has its annotations in NAME.ann."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from auction_core._api.reader import Reader, Record
from auction_core._formats.opening import read_lines
from auction_core._formats.problems import Problems, counted, quote
from auction_core._formats.text.alignment import as_counted

_OFFSETS = "[0-9]{1,12} [0-9]{1,12}"
_MENTION = re.compile(rf"(T\S*)\t(\S+) ({_OFFSETS}(?:;{_OFFSETS})*)(?:\t(.*))?", re.DOTALL)


class Brat(Reader):
    """A folder of brat's .txt and .ann files, or one of those files."""

    kind = "brat"
    suffixes: ClassVar[tuple[str, ...]] = (".ann",)

    def recognizes(self, source: Any) -> bool:
        path = source.path
        if path.is_dir():
            return any(path.rglob("*.ann"))
        wanted = source.labelled is not False and path.suffix == ".txt"
        return wanted and path.with_suffix(".ann").is_file()

    def texts(self, source: Any) -> Iterator[Record]:
        root, source.problems.unit = source.path, "file"
        paths = [root.with_suffix(".txt")]
        if root.is_dir():
            found = {p.with_suffix(".txt") for end in ("*.txt", "*.ann") for p in root.rglob(end)}
            paths = sorted(path for path in found if not path.name.startswith("."))
        if source.labelled is not False:
            annotated = [path for path in paths if path.with_suffix(".ann").is_file()]
            if skipped := len(paths) - len(annotated):
                source.note("skipped", f"{counted(skipped, 'text')} with no .ann file")
            paths = annotated
        for number, path in enumerate(paths, 1):
            name = path.relative_to(root).as_posix() if root.is_dir() else path.name
            yield number, {"file": name, **_document(path, source.options.encoding)}


def _document(path: Path, encoding: str | None) -> dict[str, Any]:
    annotations, spans, others = path.with_suffix(".ann"), [], []
    problems = Problems(str(annotations))
    lines = read_lines(annotations, encoding=encoding) if annotations.is_file() else ()
    for number, line in enumerate(lines, 1):
        if mention := _MENTION.fullmatch(line):
            spans.append(_span(*mention.groups()))
        elif line[:1] in "ERAMN*#" or not line.strip():  # Events, relations, attributes and notes.
            others.append(line)
        else:
            problems.add(
                number, f"expected T1, a tab, LABEL START END, a tab and text, not {quote(line)}"
            )
    problems.raise_any()
    others = [line for line in others if line.strip()]
    rows = list(read_lines(path, encoding=encoding))
    forms = (mark + end.join(rows) for mark in ("", "\ufeff") for end in ("\n", "\r\n"))
    text = as_counted(forms, spans)
    return {"text": text, "spans": spans} | ({"other_annotations": others} if others else {})


def _span(name: str, label: str, offsets: str, text: str | None) -> dict[str, Any]:
    pieces = sorted([int(edge) for edge in piece.split()] for piece in offsets.split(";"))
    span = {"id": name, "start": pieces[0][0], "end": pieces[-1][1], "label": label, "text": text}
    return span | ({"fragments": pieces} if len(pieces) > 1 else {})

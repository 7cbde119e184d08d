"""Tagged JSON Lines: texts with spans (spaCy, doccano, Prodigy) or token lists (Hugging Face)."""

import warnings
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from auction_core._api.errors import AuctionWarning, DataError
from auction_core._formats.jsonlines import read_records
from auction_core._formats.options import TagOptions
from auction_core._formats.problems import FileProblems, Problems, quote, quote_all
from auction_core._formats.text.alignment import Alignment, align, from_utf16
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.passages import Passage, batches, join
from auction_core._formats.text.schemes import OUTSIDE, Span, to_tags

Record = dict[str, Any]

_TOKEN_KEYS = ("tokens", "words")
_TAG_KEYS = ("ner_tags", "tags", "ner", "labels", "label")
_SPAN_KEYS = ("spans", "entities", "ents", "labels", "label")
_SETTLE = "mend it, or use --set data.misaligned=expand or =drop"
_UTF16_HINT = "counting in UTF-16 units mends this record: --set data.offsets=utf16"


class AnnotationReader:
    """Reads tagged JSON Lines. The first record settles whether they are texts or token lists."""

    def __init__(self, name: str, options: TagOptions, labelled: bool | None) -> None:
        self.problems = Problems(name)
        self.options = options
        self.labelled = labelled
        self.detected: dict[str, str] = {}
        self._settled: list[str] = []
        self._rejected = 0

    def chunks(self, lines: Iterator[str], size: int | None) -> Iterator[Corpus]:
        for batch in batches(self._passages(lines), size):
            if self.labelled is not False:
                self._require_labels(batch)
            yield join(batch, self.options, self.problems)
        self.problems.raise_any()
        if self._rejected:
            self.detected["skipped"] = f"{self._rejected:,} records that were not accepted"
        if self._settled:
            note = f"data.misaligned={self.options.misaligned} settled these spans"
            note += "; one that was dropped still counts as a miss"
            warnings.warn(AuctionWarning(FileProblems([note, *self._settled])), stacklevel=2)

    def _passages(self, lines: Iterator[str]) -> Iterator[Passage]:
        read = None
        for line, record in read_records(lines, self.problems):
            if self.labelled is not False and record.get("answer") in ("reject", "ignore"):
                self._rejected += 1  # Prodigy keeps the examples that its user turned down.
                continue
            try:
                if read is None:
                    read = self._token_list if self._is_token_list(record) else self._text
                yield read(line, record)
            except FileProblems:
                raise
            except DataError as error:
                self.problems.add(line, str(error))

    def _is_token_list(self, record: Record) -> bool:
        tokens = record.get(_first_key(record, _TOKEN_KEYS) or "")
        listed = isinstance(tokens, list) and all(isinstance(token, str) for token in tokens)
        if not isinstance(record.get("text"), str):
            if tokens is None:
                raise DataError(f'expected a "text" or a list of "tokens" in {quote(record)}')
            return True
        tags = record.get(self._label_key(record, _TAG_KEYS) or "")
        return listed and isinstance(tags, list) and bool(tags) and isinstance(tags[0], str | int)

    def _label_key(self, record: Record, usual: tuple[str, ...]) -> str | None:
        keys = (self.options.label,) if self.options.label else usual
        return _first_key(record, keys)

    def _require_labels(self, batch: list[Passage]) -> None:
        """Tools leave out the spans of a text that has none, but a token list needs its tags."""
        if all(passage.tags is None for passage in batch):
            if self.labelled or self.options.label:
                self.problems.raise_any()
                raise DataError(
                    f"{self.problems.name} has no spans or tags under the keys "
                    f"{quote_all(batch[0].record)}; name theirs with --set data.label=KEY"
                )
            return
        for passage in batch:
            if passage.tags is None:
                passage.tags = [OUTSIDE] * len(passage.tokens)
                if passage.offsets is None and passage.tokens:
                    self.problems.add(passage.line, "this record has no tags")

    def _token_list(self, line: int, record: Record) -> Passage:
        self.detected["records"] = "token lists"
        tokens = record.get(_first_key(record, _TOKEN_KEYS) or "")
        if not isinstance(tokens, list) or not all(isinstance(token, str) for token in tokens):
            raise DataError(f'expected a list of strings under "tokens", not {quote(tokens)}')
        passage = Passage(line, record, tokens, [0] if tokens else [])
        if self.labelled is not False and (key := self._label_key(record, _TAG_KEYS)):
            self.detected["tags"] = f"key {key}"
            if len(record[key]) != len(tokens):
                raise DataError(f"{len(tokens)} tokens but {len(record[key])} tags")
            passage.tags = [self._tag(tag) for tag in record[key]]
        return passage

    def _tag(self, tag: Any) -> str:
        names = self.options.tag_names
        if isinstance(tag, str) and tag:
            return tag
        if type(tag) is not int:
            raise DataError(f"{quote(tag)} is not a tag")
        if names and 0 <= tag < len(names):
            return names[tag]
        if not names and self.options.scheme == "plain":
            return str(tag)
        raise DataError(
            f"the tag {tag} is a number with no name; list the names in order, "
            "as in --set 'data.tag_names=[O, B-PER, I-PER]'"
        )

    def _text(self, line: int, record: Record) -> Passage:
        self.detected["records"] = "texts"
        if not isinstance(record.get("text"), str):
            raise DataError(f'expected a string under "text", not {quote(record.get("text"))}')
        passage = Passage.of_text(line, record)
        self._adopt_tokens(passage)
        if self.labelled is not False and (key := self._label_key(record, _SPAN_KEYS)):
            self.detected["spans"] = f"key {key}"
            alignment = self._align(passage, [_span(item) for item in record[key]])
            passage.tags = tags = to_tags(alignment.kept, len(passage.tokens))
            passage.dropped = alignment.dropped
            # A sentence break inside a gold span would cut it in two.
            passage.sentence_starts = [s for s in passage.sentence_starts if tags[s][0] != "I"]
        return passage

    def _adopt_tokens(self, passage: Passage) -> None:
        """Use the record's own tokens if they have offsets, since its spans were drawn on them."""
        text, tokens = passage.record["text"], passage.record.get("tokens")
        if not (tokens and isinstance(tokens, list) and all(map(_has_offsets, tokens))):
            return
        own = self._in_characters(text, [Span(t["start"], t["end"], "") for t in tokens])
        offsets = [(start, end) for start, end, _ in own if text[start:end].strip()]
        edges = [0, *(edge for pair in offsets for edge in pair), len(text)]
        if any(left > right for left, right in pairwise(edges)):
            raise DataError(
                "the tokens' offsets overlap or pass the end of the text; "
                "if they count UTF-16 units, use --set data.offsets=utf16"
            )
        breaks = [(passage.offsets or [])[start][:1] for start in passage.sentence_starts]
        starts = {0, *(bisect_left(offsets, position) for position in breaks)}
        passage.sentence_starts = sorted(starts - {len(offsets)})
        passage.offsets, passage.tokens = offsets, [text[start:end] for start, end in offsets]

    def _in_characters(self, text: str, spans: list[Span]) -> list[Span]:
        return from_utf16(text, spans) if self.options.offsets == "utf16" else spans

    def _align(self, passage: Passage, spans: list[Span]) -> Alignment:
        text, tokens = passage.record["text"], passage.offsets or []
        expand = self.options.misaligned == "expand"
        alignment = align(text, tokens, self._in_characters(text, spans), expand=expand)
        hint = None
        if (alignment.flaws or alignment.errors) and self.options.offsets != "utf16":
            other = align(text, tokens, from_utf16(text, spans), expand=expand)
            if len(other.flaws + other.errors) < len(alignment.flaws + alignment.errors):
                hint = _UTF16_HINT
        suffix = f"; {hint}" if hint else ""
        for error in alignment.errors:
            self.problems.add(passage.line, error + suffix)
        for flaw in alignment.flaws:
            if self.options.misaligned == "error":
                self.problems.add(passage.line, f"{flaw}; {hint or _SETTLE}")
            else:
                self._settled.append(f"{self.problems.name}, line {passage.line}: {flaw}{suffix}")
        return alignment


def is_annotated(record: Record) -> bool:
    """Whether a record has spans or a tag for each token, as opposed to being a table's row."""
    tokens, tags = (record.get(_first_key(record, k) or "") for k in (_TOKEN_KEYS, _TAG_KEYS))
    spans = record.get(_first_key(record, _SPAN_KEYS) or "")
    return bool(tokens and tags) or (
        spans is not None and not any(isinstance(s, str) for s in spans)
    )


def _first_key(record: Record, keys: tuple[str, ...]) -> str | None:
    """The first of `keys` that holds a list, preferring one that is not empty."""
    present = [key for key in keys if isinstance(record.get(key), list)]
    return next((key for key in present if record[key]), present[0] if present else None)


def _has_offsets(token: Any) -> bool:
    return isinstance(token, dict) and type(token.get("start")) is type(token.get("end")) is int


def _is_whole(number: Any) -> bool:
    return type(number) is int or (type(number) is float and number.is_integer())


def _span(item: Any) -> Span:
    match item:
        case (
            [start, end, str(label), *_]
            | {"start": start, "end": end, "label": str(label)}
            | {"start": start, "end": end, "labels": [str(label)]}
            | {"start_offset": start, "end_offset": end, "label": str(label)}
        ) if label.strip() and _is_whole(start) and _is_whole(end):
            return Span(int(start), int(end), label.strip())
    raise DataError(
        f'{quote(item, 60)} is not a span; write [start, end, "LABEL"] or '
        '{"start": 0, "end": 3, "label": "LABEL"}'
    )

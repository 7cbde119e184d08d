"""The keys under which labelling tools keep a record's text, tokens, tags and spans."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import compress, pairwise
from typing import Any

from auction_core._api.errors import DataError
from auction_core._formats.problems import counted, quote
from auction_core._formats.tables import studio
from auction_core._formats.text.alignment import from_utf16
from auction_core._formats.text.gold import Mention
from auction_core._formats.text.passages import ENTITIES, KEPT_ENTITIES
from auction_core._formats.text.schemes import Span
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.spellings import no_true_tags

Record = dict[str, Any]
Numbered = tuple[int, Record]

TOKEN_KEYS = ("tokens", "words")
TAG_KEYS = ("ner_tags", "tags", "ner", "labels", "label")
PLAIN_TAG_KEYS = ("pos_tags", "upos", "pos", "xpos")
SPAN_KEYS = ("spans", KEPT_ENTITIES, ENTITIES, "ents", "labels", "label")
_OLD_KEY = "annotations"
TEXT_KEYS = ("text", "data", "content", "sentence")
UNIT_KEY = "offsets"
_TURNED_DOWN = ("reject", "ignore")


def is_annotated(record: Record) -> bool:
    """Whether a record has spans or a tag for each token, as opposed to being a table's row."""
    tokens, tags = (record.get(first_key(record, k) or "") for k in (TOKEN_KEYS, TAG_KEYS))
    spans = record.get(first_key(record, SPAN_KEYS) or "")
    return (
        bool(tokens and tags)
        or _is_doccano_1(record)
        or (spans is not None and not any(isinstance(s, str | int) for s in spans))
    )


def _is_doccano_1(record: Record) -> bool:
    """Other tools keep other things under the key that doccano first used for spans."""
    match record.get(_OLD_KEY):
        case [{"label": _, "start_offset": _} | {"label": _, "start": _}, *_]:
            return True
    return False


def first_key(record: Record, keys: Iterable[str]) -> str | None:
    """The first of `keys` that holds a list, preferring one that is not empty."""
    present = [key for key in keys if isinstance(record.get(key), list)]
    return next((key for key in present if record[key]), present[0] if present else None)


def text_of(record: Record) -> str | None:
    """Label Studio's JSON-MIN has it under a key of the project's choosing, which spans show."""
    if found := [record[key] for key in TEXT_KEYS if isinstance(record.get(key), str)]:
        return found[0]
    texts = [value for value in record.values() if isinstance(value, str)]
    match record.get(first_key(record, SPAN_KEYS) or ""):
        case [{"start": int(start), "end": int(end), "text": str(words)}, *_]:
            return next((text for text in texts if text[start:end] == words), None)
    return None


def accepted(records: Iterable[Numbered], source: TaggedFile) -> list[Numbered]:
    """Prodigy keeps what its user turned down, and may save a record for each span of a text."""
    records = [(line, _with_words(record)) for line, record in _annotated(list(records), source)]
    kept = [pair for pair in records if pair[1].get("answer") not in _TURNED_DOWN]
    if skipped := len(records) - len(kept):
        source.note("skipped", f"{counted(skipped, 'record')} that were not accepted")
    by_text: dict[str | None, list[Record]] = {}
    for _, record in kept:
        if isinstance(record.get("spans"), list) and (
            "answer" in record or "_input_hash" in record
        ):
            by_text.setdefault(text_of(record), []).append(record)
    merged = set()
    for text, (first, *others) in by_text.items():
        if text and any(other["spans"] != first["spans"] for other in others):
            first["spans"] = [span for record in (first, *others) for span in record["spans"]]
            merged |= set(map(id, others))
    if merged:
        source.note("merged", f"{counted(len(merged), 'record')} into others with the same text")
    return [pair for pair in kept if id(pair[1]) not in merged]


def _annotated(records: list[Numbered], source: TaggedFile) -> list[Numbered]:
    """Label Studio's flat exports have a row for each annotation, and for a task that has none."""
    if not any(studio.ANNOTATION in record for _, record in records):
        return records
    kept = list(compress(records, studio.counting([record for _, record in records])))
    tasks = {str(record.get("id", line)) for line, record in records}
    if unannotated := max(len(tasks) - len(kept), 0):
        source.tally("skipped", "unannotated task", unannotated)
    if further := len(records) - len(kept) - unannotated:
        source.tally("left out", "further annotation", further)
    return kept


def _with_words(record: Record) -> Record:
    """A record that says it counts UTF-16 units gets its spans' words, which settle the unit."""
    text, key = text_of(record), first_key(record, SPAN_KEYS)
    if record.get(UNIT_KEY) != "utf16" or not (text and key):
        return record
    with suppress(DataError):  # It is reported with its line when its turn comes.
        spans = list(map(_span, record[key]))
        pairs = zip(spans, from_utf16(text, spans), strict=True)
        return record | {key: [a._asdict() | {"text": text[b.start : b.end]} for a, b in pairs]}
    return record


def gold_keys(records: list[Numbered], source: TaggedFile) -> tuple[str, ...]:
    """The keys to take spans from. What `predict` wrote counts only if there is nothing else."""
    used = [k for k in SPAN_KEYS if any(isinstance(record.get(k), list) for _, record in records)]
    if set(used) <= {ENTITIES, KEPT_ENTITIES} and any(map(_is_doccano_1, (r for _, r in records))):
        used.insert(0, _OLD_KEY)
    predicted = [k for k in used if any(_is_predicted(record.get(k)) for _, record in records)]
    if label := source.options.label:
        was_moved = source.labelled and label in predicted and KEPT_ENTITIES in used
        return (KEPT_ENTITIES,) if was_moved else (label,)
    others = [k for k in used if k not in predicted and any(_has_spans(r, k) for _, r in records)]
    if predicted and others:
        source.note("predictions", f"under {predicted[-1]}, set aside")
        used = others
    elif predicted and source.labelled:
        cause = f"the spans under {quote(predicted[0])} have probabilities, so a model wrote them"
        raise no_true_tags(source.name, cause, predicted[0])
    for line, record in records:
        filled = [key for key in others if record.get(key) and _has_spans(record, key)]
        if any(record[key] != record[filled[0]] for key in filled[1:]):
            cause = f"line {line} has spans under both {quote(filled[0])} and {quote(filled[1])}"
            source.warn(f"{cause}; the first is taken, and --set data.label=KEY chooses")
            break
    _warn_of_repeats(records, used, source)
    return tuple(used)


def _warn_of_repeats(records: list[Numbered], keys: list[str], source: TaggedFile) -> None:
    """A tool may save a record for each span or each annotator, and the rest of it is then O."""
    first: dict[str | None, tuple[int, Any]] = {}
    for line, record in records:
        if (text := text_of(record)) and (key := first_key(record, keys)):
            earlier, spans = first.setdefault(text, (line, record[key]))
            if earlier != line and _places(spans) != _places(record[key]):
                cause = f"lines {earlier} and {line} give one text different spans"
                source.warn(f"{cause}; each counts as complete, so join them if they are parts")
                return


def _places(spans: list[Any]) -> set[Span]:
    with suppress(DataError):  # It is reported with its line when its turn comes.
        return set(map(_span, spans))
    return set()


def _is_predicted(spans: Any) -> bool:
    return isinstance(spans, list) and any(
        isinstance(s, dict) and "probability" in s for s in spans
    )


def _has_spans(record: Record, key: str) -> bool:
    spans = record.get(key)
    return isinstance(spans, list) and all(isinstance(span, list | dict) for span in spans)


def mentions(items: list[Any], text: str, source: TaggedFile) -> list[Mention]:
    found = []
    for item in items:
        fields = item if isinstance(item, dict) else {}
        if fields.get("answer") in _TURNED_DOWN:
            source.tally("left out", "rejected span")
            continue
        words = fields.get("text") if isinstance(fields.get("text"), str) else None
        found.append(Mention(_span(item), words, _has_gaps(fields.get("fragments"), text)))
    return found


def readable_mentions(items: list[Any]) -> list[Mention]:
    """The `mentions`, with no note of any, and none if one is faulty."""
    with suppress(DataError):
        fields = [item if isinstance(item, dict) else {} for item in items]
        return [
            Mention(_span(item), own["text"] if isinstance(own.get("text"), str) else None)
            for item, own in zip(items, fields, strict=True)
            if own.get("answer") not in _TURNED_DOWN
        ]
    return []


def _has_gaps(pieces: Any, text: str) -> bool:
    """brat also splits a span where it crosses the end of a line, which is no gap."""
    for pair in pairwise(pieces if isinstance(pieces, list) else ()):
        match pair:
            case ([_, int(end)], [int(start), _]) if text[end:start].strip():
                return True
    return False


def _is_whole(number: Any) -> bool:
    if isinstance(number, str):
        return number.isdecimal() and len(number) < 19
    return type(number) is int or (isinstance(number, float) and number.is_integer())


def _span(item: Any) -> Span:
    match item:
        case (
            [start, end, str(label), *_]
            | {"start": start, "end": end, "label": str(label)}
            | {"start": start, "end": end, "labels": [str(label)]}
            | {"start": start, "end": end, "type": str(label)}
            | {"start": start, "end": end, "entity": str(label)}
            | {"start_offset": start, "end_offset": end, "label": str(label)}
        ) if label.strip() and _is_whole(start) and _is_whole(end):
            return Span(int(start), int(end), label.strip())
    raise DataError(
        f'{quote(item, 60)} is not a span; write [start, end, "LABEL"] or '
        '{"start": 0, "end": 3, "label": "LABEL"}'
    )

"""Records of texts with spans (spaCy, doccano, Prodigy) or token lists (Hugging Face)."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from auction_core._api.errors import DataError
from auction_core._formats.problems import FileProblems, quote, quote_all
from auction_core._formats.text import records as keys
from auction_core._formats.text.alignment import from_utf16
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.gold import Aligner
from auction_core._formats.text.passages import Passage, batches, join
from auction_core._formats.text.records import Numbered, Record, first_key, text_of
from auction_core._formats.text.schemes import OUTSIDE, Span
from auction_core._formats.text.source import TaggedFile
from auction_core._formats.text.spellings import UNLABELLED
from auction_core._formats.text.tokenizer_learning import from_spans, learns

_IGNORED = (None, "", -100)  # The last is what PyTorch's losses pass over.


class RecordParser:
    """The first record settles whether they are texts or token lists.

    `names` has, for any key whose tags are numbers, the tags that the file says they stand for.
    """

    def __init__(
        self, source: TaggedFile, names: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self.source, self.options = source, source.options
        self._names = names or {}
        self._aligner = Aligner(source)
        self._span_keys: tuple[str, ...] = ()
        usual = (keys.TAG_KEYS, keys.PLAIN_TAG_KEYS)
        first, second = reversed(usual) if self.options.prefer == "labels" else usual
        self._tag_keys = (self.options.label,) if self.options.label else (*first, *second)

    def chunks(self, records: Iterable[Numbered]) -> Iterator[Corpus]:
        source = self.source
        if source.labelled is not False:
            records = keys.accepted(records, source)
            self._span_keys = keys.gold_keys(records, source)
            if learns(source.tokenizer):
                source.tokenizer = from_spans(source.tokenizer, self._spans_in(records))
        source.has_split_all = True
        for batch in batches(self._passages(records), source.size):
            if source.labelled is not False:
                self._require_labels(batch)
            yield join(batch, source)
        self._aligner.finish()

    def _spans_in(self, records: Iterable[Numbered]) -> Iterator[tuple[str, list[Span]]]:
        """Each text that is ours to split, with its spans in characters.

        A span whose unit is in doubt is left out, and so is a faulty one until its turn comes.
        """
        for _, record in records:
            text, key = text_of(record), first_key(record, self._span_keys)
            if text and key and not _has_tokens(record):
                given = keys.readable_mentions(record[key])
                yield text, self._aligner.certain_spans(text, given)

    def _passages(self, records: Iterable[Numbered]) -> Iterator[Passage]:
        read = None
        for line, record in records:
            try:
                if read is None:
                    read = self._token_list if self._is_token_list(record) else self._text
                yield read(line, record)
            except FileProblems:
                raise
            except DataError as error:
                self.source.problem(line, str(error))

    def _is_token_list(self, record: Record) -> bool:
        tokens = record.get(first_key(record, keys.TOKEN_KEYS) or "")
        listed = isinstance(tokens, list) and all(isinstance(token, str) for token in tokens)
        if text_of(record) is None:
            if tokens is None:
                raise DataError(f'expected a "text" or a list of "tokens" in {quote(record)}')
            return True
        tags = record.get(first_key(record, self._tag_keys) or "")
        return listed and isinstance(tags, list) and bool(tags) and isinstance(tags[0], str | int)

    def _require_labels(self, batch: list[Passage]) -> None:
        """Tools leave out the spans of a text that has none, but a token list needs its tags."""
        source = self.source
        if all(passage.tags is None for passage in batch):
            if source.labelled or self.options.label:
                source.problems.raise_any()
                raise DataError(
                    f"{source.name} has no spans or tags under the keys "
                    f"{quote_all(batch[0].record)}; name theirs with --set data.label=KEY"
                )
            return
        for passage in batch:
            if passage.tags is None:
                passage.tags = [OUTSIDE] * len(passage.tokens)
                if passage.offsets is None and passage.tokens:
                    source.problem(passage.line, "this record has no tags")

    def _token_list(self, line: int, record: Record) -> Passage:
        self.source.note("records", "token lists")
        tokens = record.get(first_key(record, keys.TOKEN_KEYS) or "")
        if not isinstance(tokens, list) or not all(isinstance(token, str) for token in tokens):
            raise DataError(f'expected a list of strings under "tokens", not {quote(tokens)}')
        tokens = [token.strip(" ") or token for token in tokens]
        passage = Passage(line, record, tokens, [0] if tokens else [])
        if self.source.labelled is not False and (key := first_key(record, self._tag_keys)):
            self.source.note("tags", f"key {key}")
            if len(record[key]) != len(tokens):
                raise DataError(f"{len(tokens)} tokens but {len(record[key])} tags")
            names = self._names.get(key) or self.options.tag_names
            passage.tags = [self._tag(tag, names) for tag in record[key]]
        return passage

    def _tag(self, tag: Any, names: Sequence[str] | None) -> str:
        if tag in _IGNORED or (names and tag == -1):
            return UNLABELLED
        if isinstance(tag, str):
            return tag.strip(" ")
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
        source = self.source
        source.note("records", "texts")
        if (text := text_of(record)) is None:
            raise DataError(f'expected a string under "text", not {quote(record.get("text"))}')
        passage = Passage.of_text(line, record, text, source.tokenizer)
        self._adopt_tokens(passage)
        if key := first_key(record, self._span_keys):
            source.note("spans", f"key {key}")
            mentions = keys.mentions(record[key], text, source)
            self._aligner.tag(passage, text, passage.offsets or [], mentions)
        return passage

    def _adopt_tokens(self, passage: Passage) -> None:
        """Use the record's own tokens if they have offsets, since its spans were drawn on them."""
        if not _has_tokens(passage.record):
            return
        text, tokens, self.source.has_split_all = passage.text, passage.record["tokens"], False
        own = [Span(token["start"], token["end"], "") for token in tokens]
        own = from_utf16(text, own) if self.options.offsets == "utf16" else own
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


def _has_tokens(record: Record) -> bool:
    tokens = record.get("tokens")
    return bool(tokens) and isinstance(tokens, list) and all(map(_has_offsets, tokens))


def _has_offsets(token: Any) -> bool:
    return isinstance(token, dict) and type(token.get("start")) is type(token.get("end")) is int

"""Records that hold a text or a list of tokens: joined into a corpus, and written back as JSON."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any

import numpy as np

from auction_core._api.tokenizer import Tokenizer
from auction_core._formats.tables.spelling import as_json
from auction_core._formats.text.alignment import Offsets, utf16_offsets
from auction_core._formats.text.corpus import Corpus, starts_of
from auction_core._formats.text.scanning import Scan
from auction_core._formats.text.schemes import Span, to_spans
from auction_core._formats.text.source import TaggedFile

ENTITIES, KEPT_ENTITIES, TAGS = "entities", "input_entities", "predicted_tags"


@dataclass
class Passage:
    """One record. With `offsets` into its text it is a document, and otherwise a sentence."""

    line: int
    record: dict[str, Any]
    tokens: list[str]
    sentence_starts: list[int]
    offsets: list[Offsets] | None = None
    tags: list[str] | None = None
    dropped: list[Span] = field(default_factory=list)
    text: str = ""

    @classmethod
    def of_text(
        cls, line: int, record: dict[str, Any], text: str, tokenizer: Tokenizer
    ) -> "Passage":
        (scan := Scan(tokenizer)).add(text)
        offsets = [scan.extent(0, token, token) for token in range(len(scan.tokens))]
        return cls(line, record, scan.tokens, scan.sentences, offsets, text=text)


def batches(passages: Iterable[Passage], size: int | None) -> Iterator[list[Passage]]:
    """Lists of about `size` tokens."""
    batch, tokens = [], 0
    for passage in passages:
        batch.append(passage)
        tokens += len(passage.tokens) or 1
        if size is not None and tokens >= size:
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch


def spaces_of(passages: list[Passage]) -> list[str] | None:
    """What stands before each token, if every passage has its text."""
    if any(passage.offsets is None for passage in passages):
        return None
    return [
        passage.text[end:start]
        for passage in passages
        for (_, end), (start, _) in pairwise([(0, 0), *(passage.offsets or ())])
    ]


def join(passages: list[Passage], source: TaggedFile) -> Corpus:
    """One corpus from the passages. It has tags if any of them has."""
    options = source.options
    starts = starts_of([len(passage.tokens) for passage in passages])
    placed = list(zip(passages, starts.tolist(), strict=True))
    documents = np.array([start for passage, start in placed if passage.tokens], np.int64)
    has_texts = any(passage.offsets is not None for passage in passages)
    has_tags = any(passage.tags is not None for passage in passages)
    corpus = Corpus(
        tokens=list(chain.from_iterable(passage.tokens for passage in passages)),
        sentence_starts=np.array([at + s for p, at in placed for s in p.sentence_starts], np.int64),
        document_starts=documents if has_texts else None,
        tags=list(chain.from_iterable(p.tags or () for p in passages)) if has_tags else None,
        scheme="iob2" if has_texts else options.scheme,
        dropped=sorted(
            Span(at + span.start, at + span.end, span.label)
            for passage, at in placed
            for span in passage.dropped
        ),
        _spaces=spaces_of(passages),
        _tokenizer=source.tokenizer if source.has_split_all and has_texts else None,
        _origin=PassageOrigin(passages, starts, options.offsets == "utf16"),
    )
    return source.checked(
        corpus, lambda token: passages[np.searchsorted(starts, token, "right") - 1].line
    )


@dataclass(frozen=True)
class PassageOrigin:
    passages: list[Passage]
    starts: np.ndarray
    utf16: bool

    def render(
        self, corpus: Corpus, tags: Sequence[str], probabilities: Sequence[float] | None
    ) -> str:
        records = self.records(corpus, tags, probabilities)
        return "".join(as_json(record) + "\n" for record in records)

    def records(
        self, corpus: Corpus, tags: Sequence[str], probabilities: Sequence[float] | None
    ) -> Iterator[dict[str, Any]]:
        """Each passage's record, with its predictions under the last key."""
        spans = [] if corpus.document_starts is None else to_spans(tags, corpus.sentence_starts)
        firsts = np.searchsorted([span.start for span in spans], [*self.starts, len(tags)])
        for index, passage in enumerate(self.passages):
            record, at = dict(passage.record), int(self.starts[index])
            if passage.offsets is None:
                record.pop(TAGS, None)
                yield record | {TAGS: list(tags[at : at + len(passage.tokens)])}
                continue
            if ENTITIES in record:  # If both keys are there, an earlier prediction is replaced.
                record.setdefault(KEPT_ENTITIES, record.pop(ENTITIES))
            own = slice(firsts[index], firsts[index + 1])
            entities = self._entities(passage.text, passage.offsets, spans[own], at)
            if probabilities is not None:
                for entity, value in zip(entities, probabilities[own], strict=True):
                    entity["probability"] = round(float(value), 6)
            yield record | {ENTITIES: entities}

    def _entities(
        self, text: str, offsets: list[Offsets], spans: list[Span], at: int
    ) -> list[dict[str, Any]]:
        units = utf16_offsets(text) if self.utf16 else range(len(text) + 1)
        edges = [(offsets[span.start - at][0], offsets[span.end - at - 1][1]) for span in spans]
        return [
            {"text": text[start:end], "label": span.label, "start": units[start], "end": units[end]}
            for span, (start, end) in zip(spans, edges, strict=True)
        ]

"""The entities of raw texts."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.tokenizer import Tokenizer
from auction_core._formats.text.corpus import Corpus, starts_of
from auction_core._formats.text.passages import Passage, batches
from auction_core._formats.text.schemes import Span
from auction_core._tasks.tagging.decoder import Decoder

_BATCH_TOKENS = 10_000


@dataclass(frozen=True)
class Entity:
    """A labelled stretch of raw text, with `text == source[start:end]`."""

    text: str
    label: str
    start: int
    end: int
    probability: float
    """The model's probability that exactly these tokens make an entity with this label."""


def passage_of(text: str, tokenizer: Tokenizer) -> Passage:
    if not isinstance(text, str):
        raise DataError(f"expected a string of raw text, not a {type(text).__name__}")
    return Passage.of_text(0, {}, text, tokenizer)


def batches_of(texts: Iterable[str], tokenizer: Tokenizer) -> Iterator[list[Passage]]:
    """The texts are read only as the batches are."""
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        raise DataError(f"expected a list or a stream of texts, not one {type(texts).__name__}")
    return batches((passage_of(text, tokenizer) for text in texts), _BATCH_TOKENS)


def corpus_of(passages: list[Passage]) -> Corpus:
    """Each passage is a document."""
    placed = list(zip(passages, starts_of([len(p.tokens) for p in passages]).tolist(), strict=True))
    tokens = chain.from_iterable(passage.tokens for passage in passages)
    return Corpus(
        tokens=[unicodedata.normalize("NFC", token) for token in tokens],
        sentence_starts=np.array([at + s for p, at in placed for s in p.sentence_starts], np.int64),
        document_starts=np.array([at for p, at in placed if p.tokens], np.int64),
    )


def entities(decoder: Decoder, passages: list[Passage]) -> list[list[Entity]]:
    return placed(passages, decoder.spans(corpus_of(passages)))


def placed(passages: list[Passage], spans: list[tuple[Span, float]]) -> list[list[Entity]]:
    """Spans over all the passages' tokens, as the entities of each passage's text."""
    starts = starts_of([len(passage.tokens) for passage in passages])
    owners = np.searchsorted(starts, [span.start for span, _ in spans], "right") - 1
    found: list[list[Entity]] = [[] for _ in passages]
    for (span, probability), at in zip(spans, owners.tolist(), strict=True):
        text, offsets, first = passages[at].text, passages[at].offsets or [], starts[at]
        start, end = offsets[span.start - first][0], offsets[span.end - first - 1][1]
        found[at].append(Entity(text[start:end], span.label, start, end, probability))
    return found

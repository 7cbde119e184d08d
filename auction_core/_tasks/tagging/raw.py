"""The entities of raw texts."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.tokenizer import Tokenizer
from auction_core._formats.text.corpus import Corpus, starts_of
from auction_core._formats.text.passages import Passage, batches, spaces_of
from auction_core._formats.text.scanning import Scan
from auction_core._formats.text.schemes import Span
from auction_core._recipes.marks import WRITTEN
from auction_core._tasks.tagging.decoder import Decoder

_BATCH_TOKENS = 10_000
_PIPED_TOKENS = 4_000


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
    return Passage.of_text(0, {}, _as_text(text), tokenizer)


def batches_of(texts: Iterable[str], tokenizer: Tokenizer) -> Iterator[list[Passage]]:
    """The texts are read only as the batches are."""
    return batches((passage_of(text, tokenizer) for text in _as_texts(texts)), _BATCH_TOKENS)


def entities(decoder: Decoder, text: str, tokenizer: Tokenizer) -> list[Entity]:
    (scan := Scan(tokenizer)).add(_as_text(text))
    return _entities(decoder, scan)[0]


def piped(decoder: Decoder, texts: Iterable[str], tokenizer: Tokenizer) -> Iterator[list[Entity]]:
    scans = _scans(_as_texts(texts), tokenizer)
    return chain.from_iterable(_entities(decoder, scan) for scan in scans)


def _scans(texts: Iterable[str], tokenizer: Tokenizer) -> Iterator[Scan]:
    scan = Scan(tokenizer)
    for text in texts:
        scan.add(_as_text(text))
        if len(scan.tokens) + len(scan.texts) >= _PIPED_TOKENS:
            yield scan
            scan = Scan(tokenizer)
    yield scan


def _entities(decoder: Decoder, scan: Scan) -> list[list[Entity]]:
    if not scan.tokens:
        return [[] for _ in scan.texts]
    corpus = scan.corpus()
    if WRITTEN in decoder.columns:
        corpus = replace(corpus, _spaces=list(_spaces_of(scan)))
    return scan.placed(Entity, *decoder.answers(corpus))


def _spaces_of(scan: Scan) -> Iterator[str]:
    """What stands before each token."""
    for at, tokens in enumerate(pairwise([*scan.firsts, len(scan.tokens)])):
        before = 0
        for token in range(*tokens):
            start, end = scan.extent(at, token, token)
            yield scan.texts[at][before:start]
            before = end


def _as_text(text: str) -> str:
    if not isinstance(text, str):
        raise DataError(f"expected a string of raw text, not a {type(text).__name__}")
    return text


def _as_texts(texts: Iterable[str]) -> Iterable[str]:
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        raise DataError(f"expected a list or a stream of texts, not one {type(texts).__name__}")
    return texts


def corpus_of(passages: list[Passage]) -> Corpus:
    """Each passage is a document."""
    placed = list(zip(passages, starts_of([len(p.tokens) for p in passages]).tolist(), strict=True))
    tokens = chain.from_iterable(passage.tokens for passage in passages)
    return Corpus(
        tokens=[unicodedata.normalize("NFC", token) for token in tokens],
        sentence_starts=np.array([at + s for p, at in placed for s in p.sentence_starts], np.int64),
        document_starts=np.array([at for p, at in placed if p.tokens], np.int64),
        _spaces=spaces_of(passages),
    )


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

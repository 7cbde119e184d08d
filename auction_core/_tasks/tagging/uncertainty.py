"""How much each unlabelled text has to teach a tagger."""

from collections.abc import Iterator
from itertools import accumulate

from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.passages import Passage
from auction_core._lazy import special
from auction_core._tasks.picking import Prospect
from auction_core._tasks.tagging import raw
from auction_core._tasks.tagging.decoder import Decoder

_OVERHEAD_TOKENS = 5  # what it costs to open any text, however short
_LEAST_DOUBT = 1e-3


def prospects(
    decoder: Decoder, corpus: Corpus, passages: list[Passage] | None = None
) -> Iterator[Prospect]:
    """The texts that the corpus was read from, or else its sentences.

    A word's doubt is the entropy of its tag, where the text is least sure of it.
    """
    passages = passages or getattr(corpus._origin, "passages", None)
    if passages is None or any(passage.offsets is None for passage in passages):
        passages = [_spelt_out(sentence.tokens) for sentence in corpus]
    scores = decoder.scores(corpus)
    doubts = special.entr(decoder.marginals(corpus, scores)).sum(axis=1).tolist()
    found, first = raw.placed(passages, decoder.spans(corpus, scores)), 0
    for passage, entities in zip(passages, found, strict=True):
        words: dict[str, float] = {}
        own = doubts[first : (first := first + len(passage.tokens))]
        for word, doubt in zip(map(str.lower, passage.tokens), own, strict=True):
            if doubt > words.get(word, _LEAST_DOUBT):
                words[word] = doubt
        yield Prospect(
            text=passage.text,
            label=[[entity.start, entity.end, entity.label] for entity in entities],
            doubts=words,
            cost=len(passage.tokens) + _OVERHEAD_TOKENS,
            record=passage.record,
        )


def _spelt_out(tokens: list[str]) -> Passage:
    starts = accumulate((len(token) + 1 for token in tokens), initial=0)
    offsets = [(start, start + len(token)) for token, start in zip(tokens, starts, strict=False)]
    return Passage(0, {}, tokens, [0], offsets, text=" ".join(tokens))

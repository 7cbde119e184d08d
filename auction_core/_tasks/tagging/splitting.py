"""Teaches a tagger's tokeniser how its training text was split."""

from collections.abc import Iterator

import numpy as np

from auction_core._api.disclosure import showable
from auction_core._api.tokenizer import Tokenizer
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.tokenizer_learning import from_corpus, learns
from auction_core._stats.chain.batches import rows_of
from auction_core._tasks.tagging.text import Text

_MOST_TOKENS = 300_000


def read(chunks: Iterator[Corpus], tokenizer: Tokenizer, private: bool) -> tuple[Text, Tokenizer]:
    """The training text, and the tokeniser that the model is to keep."""
    split_by: list[Tokenizer | None] = []

    def noted(corpus: Corpus) -> Corpus:
        split_by.append(corpus._tokenizer)
        return corpus

    text = Text.of(map(noted, chunks))
    text = text.private() if private else text
    return text, taught(tokenizer, text, split_by[0])


def taught(tokenizer: Tokenizer, text: Text, split_by: Tokenizer | None) -> Tokenizer:
    """`split_by` made the text's tokens, unless they came as tokens."""
    if not learns(tokenizer):
        return tokenizer
    sentences = np.arange(0, len(text.sentence_starts), 1 + text.size // _MOST_TOKENS)
    corpus = text.corpus(sentences)
    rows = rows_of(np.append(text.sentence_starts, text.size), sentences)[0]
    return from_corpus(
        tokenizer, corpus, showable(corpus.tokens, text.originals_of(rows)), split_by
    )

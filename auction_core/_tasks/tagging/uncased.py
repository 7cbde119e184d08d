"""Copies of the training text without its letter case, so that one model copes with both."""

import numpy as np

from auction_core._formats.text.corpus import Corpus

_CASES = (str.lower, str.upper, str.lower)


def with_uncased_copies(
    corpus: Corpus, share: float, rng: np.random.Generator
) -> tuple[Corpus, np.ndarray]:
    """The words with a share of the documents repeated at the end, and the source of each token.

    A copy must be put in its source's cluster, or a test would count the same evidence twice.
    """
    size, marked = len(corpus.tokens), corpus.document_starts is not None
    starts = corpus.sentence_starts if corpus.document_starts is None else corpus.document_starts
    stops = np.append(starts[1:], size)
    chosen = np.sort(rng.permutation(len(starts))[: round(share * len(starts))])
    tokens, parts = list(corpus.tokens), [np.arange(size)]
    for number, unit in enumerate(chosen):
        tokens += map(_CASES[number % len(_CASES)], corpus.tokens[starts[unit] : stops[unit]])
        parts.append(np.arange(starts[unit], stops[unit]))
    sources = np.concatenate(parts)
    longer = Corpus(
        tokens=tokens,
        sentence_starts=np.flatnonzero(np.isin(sources, corpus.sentence_starts)),
        document_starts=np.flatnonzero(np.isin(sources, starts)) if marked else None,
        columns={name: [values[at] for at in sources] for name, values in corpus.columns.items()},
    )
    return longer, sources

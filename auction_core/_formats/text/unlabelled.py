"""Corpora in which some tokens have no label. Those are neither learnt nor scored."""

from collections.abc import Iterable

import numpy as np

from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.schemes import Span


def labelled_part(corpus: Corpus) -> Corpus:
    """The labelled tokens alone. Each run of them in a sentence becomes a sentence."""
    if (unknown := corpus.unlabelled) is None:
        return corpus
    changes = np.flatnonzero(unknown[1:] != unknown[:-1]) + 1
    edges = np.union1d(np.append(corpus.sentence_starts, len(unknown)), changes).tolist()
    extents = map(slice, edges[:-1], edges[1:])
    return corpus._take([extent for extent in extents if not unknown[extent.start]])


def scorable(corpus: Corpus, spans: Iterable[Span]) -> list[Span]:
    """The predicted spans that can be judged, as all of their tokens are labelled."""
    unknown = corpus.unlabelled
    return [s for s in spans if unknown is None or not unknown[s.start : s.end].any()]

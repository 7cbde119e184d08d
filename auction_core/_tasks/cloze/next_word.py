"""Learns the model of the next word from raw text."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, islice

import numpy as np

from auction_core._api.disclosure import showable
from auction_core._model.next_word import NORMAL, NextWord, triples_of
from auction_core._tasks.cloze.config import ClozeOptions

_CHUNK = 50_000


def commonest(
    lines: Sequence[list[str]], originals: np.ndarray | None, options: ClozeOptions
) -> tuple[str, ...]:
    """The words that can be suggested: the choices, and any other that may be shown."""
    tokens = list(chain.from_iterable(lines))
    spellings = list(set(tokens))
    normal = dict(zip(spellings, NORMAL.normalize(spellings), strict=True))
    words = list(map(normal.__getitem__, tokens))
    documents = None if originals is None else np.repeat(originals, list(map(len, lines)))
    allowed = showable(words, documents).union(options.choices)
    ranked = (word for word, _ in Counter(words).most_common() if word in allowed)
    return tuple(islice(ranked, options.vocabulary))


def fit_next_word(
    lines: Sequence[list[str]],
    words: tuple[str, ...],
    states_of: Callable[[Sequence[str]], np.ndarray],
) -> NextWord:
    shape = (len(words) + 2,) * 3
    triples = triples_of(lines, {word: at for at, word in enumerate(words)})
    triples = triples[triples[:, 2] < len(words)]
    trigrams, counts = np.unique(np.ravel_multi_index(triples.T, shape), return_counts=True)
    states = np.pad(states_of(words), [(0, 2), (0, 0)]).astype(np.float16)
    distinct = np.column_stack(np.unravel_index(trigrams, shape))
    # As in Kneser-Ney, a model that is backed off to learns from distinct contexts alone.
    novel = distinct[np.unique(trigrams % shape[0] ** 2, return_index=True)[1]]
    transition, bias = _latent_model(states.astype(np.float32), novel)
    return NextWord(
        words=words,
        trigrams=trigrams,
        counts=counts.astype(np.int32),
        states=states,
        transition=transition,
        bias=bias,
    )


def _latent_model(states: np.ndarray, triples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rank = states.shape[1]
    moments, mean = np.zeros((3 * rank, 3 * rank)), np.zeros(3 * rank)
    for start in range(0, len(triples), _CHUNK):
        rows = states[triples[start : start + _CHUNK]].reshape(-1, 3 * rank)
        moments += rows.T @ rows / len(triples)
        mean += rows.sum(axis=0) / len(triples)
    # The ridge keeps a short text's covariance away from singular.
    covariance = moments - np.outer(mean, mean) + np.eye(3 * rank) * (1e-5 + 1 / len(triples))
    past, next_ = slice(2 * rank), slice(2 * rank, None)
    slopes = np.linalg.solve(covariance[past, past], covariance[past, next_])
    precision = np.linalg.inv(covariance[next_, next_] - covariance[next_, past] @ slopes)
    spread = np.linalg.inv(covariance[next_, next_])
    centred = states[:-2] - mean[next_]
    bias = np.log(np.bincount(triples[:, 2], minlength=len(centred)))
    bias -= centred @ precision @ (mean[past] @ slopes)
    bias -= np.einsum("wi,wi->w", centred @ (precision - spread), centred) / 2
    return (slopes @ precision).astype(np.float32), bias.astype(np.float32)

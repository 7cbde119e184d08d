"""Copies of the training text without its letter case, so that one model copes with both."""

import numpy as np

from auction_core._arrays import Coded
from auction_core._stats.chain.batches import rows_of
from auction_core._tasks.tagging.inputs import WORD
from auction_core._tasks.tagging.text import Text

_CASES = (str.lower, str.upper)
_TURNS = np.array([0, 1, 0])


def with_uncased_copies(
    text: Text, share: float, rng: np.random.Generator
) -> tuple[Text, np.ndarray]:
    """The text with a share of its documents repeated at the end, and the rows that were copied.

    A copy must be put in its source's cluster, or a test would count the same evidence twice.
    """
    count = len(bounds := text.bounds) - 1
    chosen = np.sort(rng.permutation(count)[: round(share * count)])
    copied, edges = rows_of(bounds, chosen)
    if not len(copied):
        return text, copied

    def longer(values: np.ndarray) -> np.ndarray:
        return np.append(values, values[copied])

    columns = {name: Coded(longer(own.codes), own.levels) for name, own in text.columns.items()}
    words, cases = columns[WORD], np.repeat(np.resize(_TURNS, len(chosen)), np.diff(edges))
    words.codes[text.size :] += (len(words.levels) * (1 + cases)).astype(np.int32)
    levels = [words.levels, *(text.recased(case).columns[WORD].levels for case in _CASES)]
    columns[WORD] = Coded(words.codes, np.concatenate(levels))
    sentences = text.size + np.flatnonzero(np.isin(copied, text.sentence_starts))
    documents = None if text.document_starts is None else np.append(bounds, text.size + edges[1:])
    originals = text.originals_of(np.append(text.sentence_starts, copied[sentences - text.size]))
    return Text(
        columns,
        longer(text.states),
        text.tagset,
        np.append(text.sentence_starts, sentences),
        None if documents is None else documents[:-1],
        originals,
    ), copied

"""From the scores of tokens to the likeliest tags, and their probabilities."""

from itertools import pairwise

import numpy as np

from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.schemes import Span
from auction_core._model.predictor import Predictor
from auction_core._model.record import Record
from auction_core._stats import chain
from auction_core._tasks.tagging import inputs
from auction_core._tasks.tagging.tagset import Tagset

_CHUNK_TOKENS = 50_000


class Decoder:
    def __init__(self, record: Record, predictor: Predictor) -> None:
        assert record.chain
        self.tagset = Tagset(record.chain.labels, record.chain.spans)
        self._predictor = predictor
        self._transitions = np.array(record.chain.transitions, float)
        self._recall_bias = record.config["model"]["recall_bias"]

    def decode(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
        """The best legal path, and the scores of each token."""
        parts = [
            self._predictor.scores(inputs.as_table(part, needed=self._predictor.columns))
            for part in _chunks(corpus)
        ]
        scores = parts[0] if len(parts) == 1 else np.concatenate(parts)
        biased = self._transitions.copy()
        biased[:, 1:-1] += self._recall_bias * self.tagset.spans
        return chain.viterbi(scores, inputs.bounds_of(corpus), biased), scores

    def probabilities(self, corpus: Corpus, scores: np.ndarray, path: np.ndarray) -> np.ndarray:
        """The probability of each span of a path, or of each token's label."""
        bounds, runs = inputs.bounds_of(corpus), self.tagset.runs(path)
        return chain.run_probabilities(scores, bounds, self._transitions, path, runs)

    def spans(self, corpus: Corpus) -> list[tuple[Span, float]]:
        if not corpus.tokens:
            return []
        path, scores = self.decode(corpus)
        probabilities = self.probabilities(corpus, scores, path).tolist()
        return list(zip(self.tagset.to_spans(path), probabilities, strict=True))


def _chunks(corpus: Corpus) -> list[Corpus]:
    """Whole documents, about `_CHUNK_TOKENS` at a time, which bounds the memory of prediction."""
    if len(corpus.tokens) <= 2 * _CHUNK_TOKENS:
        return [corpus]
    units = corpus.sentence_starts if corpus.document_starts is None else corpus.document_starts
    firsts = units[np.unique(units // _CHUNK_TOKENS, return_index=True)[1]]
    cuts = np.searchsorted(corpus.sentence_starts, firsts).tolist()
    return [corpus[first:stop] for first, stop in pairwise([*cuts, len(corpus)])]

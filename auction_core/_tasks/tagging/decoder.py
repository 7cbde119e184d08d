"""From the scores of tokens to the likeliest tags, and their probabilities."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.schemes import Span, to_tags
from auction_core._model.predictor import Predictor
from auction_core._model.record import Record
from auction_core._stats import chain
from auction_core._tasks.tagging import inputs
from auction_core._tasks.tagging.tagset import Tagset

UNSURE = "?"
_CHUNK_TOKENS = 50_000


class Decoder:
    def __init__(self, record: Record, predictor: Predictor) -> None:
        assert record.chain
        self.tagset = Tagset(record.chain.labels, record.chain.spans)
        self._predictor = predictor
        self._transitions = np.array(record.chain.transitions, float)
        options = record.config["model"]
        self._biased = self._transitions.copy()
        self._biased[:, 1:-1] += options["recall_bias"] * self.tagset.spans
        self._threshold, self.abstain = options.get("threshold", 0), options.get("abstain", 0)

    def scores(self, corpus: Corpus) -> np.ndarray:
        """The score of each state at each token."""
        parts = [
            self._predictor.scores(inputs.as_table(part, needed=self._predictor.columns))
            for part in chunks(corpus)
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def path(self, corpus: Corpus, scores: np.ndarray) -> np.ndarray:
        """The best legal sequence of states."""
        return chain.viterbi(scores, inputs.bounds_of(corpus), self._biased)

    def marginals(self, corpus: Corpus, scores: np.ndarray) -> np.ndarray:
        """The probability of each state at each token."""
        return chain.marginals(scores, inputs.bounds_of(corpus), self._transitions)

    def probabilities(self, corpus: Corpus, scores: np.ndarray, path: np.ndarray) -> np.ndarray:
        """The probability of each span of a path, or of each token's label."""
        bounds, runs = inputs.bounds_of(corpus), self.tagset.runs(path)
        return chain.run_probabilities(scores, bounds, self._transitions, path, runs)

    def tags(self, corpus: Corpus) -> list[str]:
        """IOB2 tags, or plain labels."""
        if self._threshold or self.abstain:
            return self.tags_and_chances(corpus)[0]
        return self.tagset.to_tags(self.path(corpus, self.scores(corpus)))

    def tags_and_chances(self, corpus: Corpus) -> tuple[list[str], list[float]]:
        """The tags, and the probability of each span that they mark."""
        found = dict(self.spans(corpus))
        if self.tagset.spans:
            return to_tags(found, len(corpus.tokens)), list(found.values())
        return [span.label for span in found], list(found.values())

    def spans(self, corpus: Corpus, scores: np.ndarray | None = None) -> list[tuple[Span, float]]:
        """The answers in order, with their probabilities, after the threshold and abstention."""
        if not corpus.tokens:
            return []
        scores = self.scores(corpus) if scores is None else scores
        path = self.path(corpus, scores)
        chances = self.probabilities(corpus, scores, path).tolist()
        found = [
            (span if chance >= self.abstain else span._replace(label=UNSURE), chance)
            for span, chance in zip(self.tagset.to_spans(path), chances, strict=True)
            if chance >= self._threshold or not self.tagset.spans
        ]
        if self.abstain and self.tagset.spans:
            found = sorted([*found, *self._doubtful_gaps(corpus, scores, found)])
        return found

    def _doubtful_gaps(
        self, corpus: Corpus, scores: np.ndarray, found: list[tuple[Span, float]]
    ) -> Iterator[tuple[Span, float]]:
        """Runs of tokens outside `found` that may be entities, with their least chance of not."""
        outside = self.marginals(corpus, scores)[:, 0]
        doubtful = outside < self.abstain
        for (start, end, _), _ in found:
            doubtful[start:end] = False
        edges = np.union1d(np.flatnonzero(np.diff(doubtful)) + 1, inputs.bounds_of(corpus))
        for start, end in pairwise(edges.tolist()):
            if doubtful[start]:
                yield Span(start, end, UNSURE), float(outside[start:end].min())


def chunks(corpus: Corpus) -> list[Corpus]:
    """Whole documents, about `_CHUNK_TOKENS` at a time, which bounds the memory of prediction."""
    if len(corpus.tokens) <= 2 * _CHUNK_TOKENS:
        return [corpus]
    units = corpus.sentence_starts if corpus.document_starts is None else corpus.document_starts
    firsts = units[np.unique(units // _CHUNK_TOKENS, return_index=True)[1]]
    cuts = np.searchsorted(corpus.sentence_starts, firsts).tolist()
    return [corpus[first:stop] for first, stop in pairwise([*cuts, len(corpus)])]

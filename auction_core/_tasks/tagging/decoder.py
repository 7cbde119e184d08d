"""From the scores of tokens to the likeliest tags, and their probabilities."""

from collections.abc import Container, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.schemes import Span, to_tags
from auction_core._kernels import COMPILED
from auction_core._model.predictor import Predictor, finite
from auction_core._model.record import Record
from auction_core._recipes.table import Table
from auction_core._stats.chain.inference import Lattice
from auction_core._tasks.tagging import inputs
from auction_core._tasks.tagging.tagset import Tagset

if TYPE_CHECKING:
    from auction_core._model.tokens.program import TokenProgram

UNSURE = "?"
_CHUNK_TOKENS = 50_000
_CACHED_TOKENS = 4_000  # Their scores stay in the processor's cache from one loop to the next.

Answers = tuple[list[int], list[int], list[str], list[float]]
"""The starts, stops, labels and probabilities of spans."""


class Decoder:
    """`like` is a decoder of the same terms and weights, whose compiled form is shared."""

    def __init__(self, record: Record, like: "Decoder | None" = None) -> None:
        assert record.chain
        self.tagset = Tagset(record.chain.labels, record.chain.spans)
        self._record = record
        self._compiled: list[TokenProgram | Predictor] = like._compiled if like else []
        options = record.config["model"]
        biased = np.array(record.chain.transitions, float)
        biased[:, 1:-1] += options["recall_bias"] * self.tagset.spans
        self._lattice, self._biased = Lattice(record.chain.transitions), Lattice(biased)
        self._threshold, self.abstain = options.get("threshold", 0), options.get("abstain", 0)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy compiles the model again."""
        return Decoder, (self._record,)

    def _program(self) -> "TokenProgram | Predictor":
        """The compiled tagger or, in an install that had no C compiler, the general predictor."""
        if not self._compiled and COMPILED:
            from auction_core._model.tokens.program import TokenProgram

            self._compiled.append(TokenProgram(self._record, inputs.WORD))
        elif not self._compiled:
            self._compiled.append(Predictor(self._record))
        return self._compiled[0]

    @property
    def columns(self) -> set[str]:
        """Those that its terms read from a Table, and not through the compiled words."""
        return self._program().columns

    def scores(self, corpus: Corpus) -> np.ndarray:
        """The score of each state at each token."""
        if not corpus.tokens:
            return np.empty((0, len(self.tagset.names)), np.float32)
        program, clip = self._program(), self._record.clip
        size = _CHUNK_TOKENS if program.columns else min(_CHUNK_TOKENS, _CACHED_TOKENS)
        if len(corpus.tokens) <= size:
            scores = finite(_sums(program, corpus))
        else:
            parts = chunks(corpus, size, program.columns)
            scores = finite(np.concatenate([_sums(program, part) for part in parts]))
        return scores if clip is None else clip.apply(scores)

    def path(self, corpus: Corpus, scores: np.ndarray) -> np.ndarray:
        """The best legal sequence of states."""
        return self._biased.viterbi(scores, _bounds(corpus, scores))

    def marginals(self, corpus: Corpus, scores: np.ndarray) -> np.ndarray:
        """The probability of each state at each token."""
        return self._lattice.marginals(scores, _bounds(corpus, scores))

    def probabilities(self, corpus: Corpus, scores: np.ndarray, path: np.ndarray) -> np.ndarray:
        """The probability of each span of a path, or of each token's label."""
        bounds, (starts, stops, _) = _bounds(corpus, scores), self.tagset.runs(path)
        return np.array(self._lattice.run_probabilities(scores, bounds, path, starts, stops))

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
        starts, stops, labels, chances = self.answers(corpus, scores)
        return list(zip(map(Span, starts, stops, labels), chances, strict=True))

    def answers(self, corpus: Corpus, scores: np.ndarray | None = None) -> Answers:
        """`spans`, as columns."""
        scores = self.scores(corpus) if scores is None else scores
        path = self.path(corpus, scores)
        spans = self.tagset.runs(path)
        chances = self._lattice.run_probabilities(scores, corpus._edges[0], path, *spans[:2])
        if not (self._threshold or self.abstain) or not corpus.tokens:
            return *spans, chances
        found = [
            (span if chance >= self.abstain else span._replace(label=UNSURE), chance)
            for span, chance in zip(map(Span, *spans), chances, strict=True)
            if chance >= self._threshold or not self.tagset.spans
        ]
        if self.abstain and self.tagset.spans:
            found = sorted([*found, *self._doubtful_gaps(corpus, scores, found)])
        columns: Any = zip(*((*span, chance) for span, chance in found), strict=True)
        return tuple(map(list, columns)) or ([], [], [], [])  # type: ignore[return-value]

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


def _sums(program: "TokenProgram | Predictor", corpus: Corpus) -> np.ndarray:
    def table() -> Table:
        return inputs.as_table(corpus, needed=program.columns)

    if isinstance(program, Predictor):
        return program.sums(table())
    return program.sums(corpus.tokens, *corpus._edges, table)


def _bounds(corpus: Corpus, scores: np.ndarray) -> np.ndarray:
    if len(scores) != len(corpus.tokens):
        raise DataError(f"there are {len(scores)} scores for {len(corpus.tokens)} tokens")
    return corpus._edges[0]


def chunks(
    corpus: Corpus, size: int | None = None, needed: Container[str] | None = None
) -> Iterator[Corpus]:
    """Whole documents with no tags, about `size` tokens at a time, which bounds the memory of
    prediction. Only the `needed` columns are kept, if these are given."""
    if len(corpus.tokens) <= 2 * (size := size or _CHUNK_TOKENS):
        yield corpus
        return
    sentences, documents = corpus._edges
    units = np.intersect1d(sentences, documents, assume_unique=True)[:-1]
    firsts = units[np.diff(units // size, prepend=-1) > 0].tolist()
    names = [name for name in corpus.columns if needed is None or name in needed]
    for start, stop in pairwise([*firsts, len(corpus.tokens)]):
        own = [edges[slice(*edges.searchsorted([start, stop]))] - start for edges in corpus._edges]
        yield Corpus(
            tokens=corpus.tokens[start:stop],
            _spaces=corpus._spaces and corpus._spaces[start:stop],
            sentence_starts=own[0],
            document_starts=None if corpus.document_starts is None else own[1],
            columns={name: corpus.columns[name][start:stop] for name in names},
        )

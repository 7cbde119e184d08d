"""The tagging model: the auction picks terms token by token, and a linear chain joins them."""

import io
import logging
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.feature import columns_used
from auction_core._api.progress import progress
from auction_core._api.tokenizer import Tokenizer
from auction_core._fitting.final.layout import Layout
from auction_core._fitting.selection import Problem, Selector
from auction_core._formats.options import TagOptions
from auction_core._formats.output import atomic_write
from auction_core._formats.text.corpus import Corpus, starts_of
from auction_core._formats.text.schemes import Span
from auction_core._formats.text.tagged import read_tagged, stream_tagged, write_tagged
from auction_core._model.record import Record
from auction_core._stats import chain
from auction_core._stats.chain_fit import fit_chain
from auction_core._tasks.model import Model
from auction_core._tasks.reporting import tagged
from auction_core._tasks.tagging import inputs, scoring
from auction_core._tasks.tagging.config import TaggingConfig
from auction_core._tasks.tagging.states import States

_CHUNK_TOKENS = 50_000


@dataclass(frozen=True)
class Entity:
    """A labelled stretch of raw text, with `text == source[start:end]`."""

    text: str
    label: str
    start: int
    end: int
    probability: float
    """The model's probability that exactly these tokens make an entity with this label."""


class TaggingModel(Model):
    _config_type = TaggingConfig
    _options_type = TagOptions

    @classmethod
    def _train(cls, data: Any, selector: Selector[TaggingConfig]) -> Self:
        config = selector.plan.config
        corpus = inputs.as_corpus(data, config.data, labelled=True)
        states = States.of(corpus)
        path = states.encode(corpus)
        classes = states.classes(path)
        if not classes.any():
            raise DataError("there is nothing to learn: every token has the same label")
        family = "multinomial" if classes.max() > 1 else "binomial"
        logging.getLogger("auction").info(
            "%s family over %s tokens; labels %s", family, f"{len(path):,}", " ".join(states.labels)
        )
        table = inputs.as_table(corpus, lowercase=config.model.lowercase)
        clusters = inputs.clusters_of(corpus, config.data.cluster)
        selection = selector.select(
            Problem(table, family, classes, clusters=clusters, dtype=np.float32)
        )
        selection.fit.release()
        terms = selection.fit.accepted
        offered = (item for name in config.model.background for item in selection.groups[name])
        background = [item for item in dict.fromkeys(offered) if item not in terms]
        with progress("Chain", total=1) as advance:
            layout = Layout(selection.fit.evaluator, [*terms, *background])
            fitted = fit_chain(
                layout.design,
                path,
                inputs.bounds_of(corpus),
                states.legal(),
                epochs=config.model.epochs,
                dropout=config.model.dropout,
                ridge=config.model.ridge,
                rng=np.random.default_rng([config.auction.seed, 2]),
                advance=advance,
            )
        weights, intercept = layout.unpack(fitted.dense, fitted.sparse, fitted.intercept)
        record = Record.of(
            selector.plan,
            selection,
            labels=states.names,
            weights=weights[: len(terms)],
            intercept=intercept,
            background=list(zip(background, weights[len(terms) :], strict=True)),
            extras={
                "labels": states.labels,
                "spans": states.spans,
                "transitions": fitted.transitions,
            },
        )
        return cls(tagged.profiled(cls(record), corpus))

    def predict(self, data: Any) -> list[list[str]]:
        """IOB2 tags, or plain labels, for each sentence of a Corpus, token lists or a file."""
        corpus = inputs.as_corpus(data, self._read_options(), labelled=False)
        tags = self._states.to_tags(self._decode(corpus)[0])
        return [tags[start:stop] for start, stop in pairwise(inputs.bounds_of(corpus).tolist())]

    def evaluate(self, data: Any) -> dict[str, float]:
        corpus = inputs.as_corpus(data, self._read_options(), labelled=True)
        if not corpus.tags:
            raise DataError("there are no tags to score against")
        states, (path, scores) = self._states, self._decode(corpus)
        if states.spans:
            if corpus.scheme == "plain":
                raise DataError(
                    f"the model finds spans, but the tags are labels such as {corpus.tags[0]!r}; "
                    "choose another column with --set data.label=COLUMN"
                )
            gold = corpus.spans()
            scoring.warn_of_unseen({span.label for span in gold}, states.labels)
            return scoring.span_scores(gold, states.to_spans(path), corpus.dropped)
        scoring.warn_of_unseen(corpus.tags, states.labels)
        index = {label: at for at, label in enumerate(states.labels)}
        truth = np.array([index.get(tag, -1) for tag in corpus.tags])
        chances = self._probabilities(corpus, scores, np.maximum(truth, 0)) * (truth >= 0)
        return scoring.tag_scores(corpus.tags, states.to_tags(path), chances)

    def entities(self, text: str) -> list[Entity]:
        """The entities of raw text, taken as one document. With plain labels, every token."""
        if not isinstance(text, str):
            raise DataError(f"expected a string of raw text, not a {type(text).__name__}")
        sentences = Tokenizer().sentences(text)
        offsets = [token for sentence in sentences for token in sentence]
        corpus = Corpus(
            tokens=[unicodedata.normalize("NFC", text[start:end]) for start, end in offsets],
            sentence_starts=starts_of([len(sentence) for sentence in sentences]),
            document_starts=np.zeros(1, np.int64),
        )
        found = []
        for span, probability in self._spans(corpus):
            start, end = offsets[span.start][0], offsets[span.end - 1][1]
            found.append(Entity(text[start:end], span.label, start, end, probability))
        return found

    def _spans(self, corpus: Corpus) -> list[tuple[Span, float]]:
        if not corpus.tokens:
            return []
        path, scores = self._decode(corpus)
        probabilities = self._probabilities(corpus, scores, path).tolist()
        return list(zip(self._states.to_spans(path), probabilities, strict=True))

    def _predict_file(self, path: str, options: TagOptions, output: str) -> None:
        with atomic_write(output) as stream:
            for corpus in stream_tagged(path, options):
                states, scores = self._decode(corpus)
                chances = self._probabilities(corpus, scores, states).tolist()
                text = io.StringIO(newline="")
                write_tagged(corpus, self._states.to_tags(states), text, probabilities=chances)
                stream.write(text.getvalue().encode())

    def _evaluate_file(self, path: str, options: TagOptions) -> dict[str, float]:
        return self.evaluate(read_tagged(path, options, labelled=True))

    def _decode(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
        """The best legal path, and the scores of each token."""
        lowercase = self._record.config["model"]["lowercase"]
        parts = [
            self._scores(inputs.as_table(part, lowercase=lowercase, needed=self._needed))
            for part in _chunks(corpus)
        ]
        scores = parts[0] if len(parts) == 1 else np.concatenate(parts)
        if not np.isfinite(scores).all():
            raise DataError("a term of the model is not finite on this text")
        biased = self._transitions.copy()
        biased[:, 1:-1] += self._record.config["model"]["recall_bias"] * self._states.spans
        return chain.viterbi(scores, inputs.bounds_of(corpus), biased), scores

    def _probabilities(self, corpus: Corpus, scores: np.ndarray, path: np.ndarray) -> np.ndarray:
        bounds, runs = inputs.bounds_of(corpus), self._states.runs(path)
        return chain.run_probabilities(scores, bounds, self._transitions, path, runs)

    @cached_property
    def _needed(self) -> set[str]:
        return columns_used([self._folded])

    @cached_property
    def _states(self) -> States:
        return States(tuple(self._record.extras["labels"]), self._record.extras["spans"])

    @cached_property
    def _transitions(self) -> np.ndarray:
        transitions = np.array(self._record.extras["transitions"], float)
        if transitions.shape != (len(self._record.intercept) + 1,) * 2:
            raise DataError("the model file is damaged: its transitions do not fit its labels")
        return transitions


def _chunks(corpus: Corpus) -> list[Corpus]:
    """Whole documents, about `_CHUNK_TOKENS` at a time, which bounds the memory of prediction."""
    if len(corpus.tokens) <= 2 * _CHUNK_TOKENS:
        return [corpus]
    units = corpus.sentence_starts if corpus.document_starts is None else corpus.document_starts
    firsts = units[np.unique(units // _CHUNK_TOKENS, return_index=True)[1]]
    cuts = np.searchsorted(corpus.sentence_starts, firsts).tolist()
    return [corpus[first:stop] for first, stop in pairwise([*cuts, len(corpus)])]

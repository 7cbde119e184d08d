"""The tagging model: the auction picks terms token by token, and a linear chain joins them."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._formats.options import TagOptions
from auction_core._formats.text.corpus import Corpus, starts_of
from auction_core._formats.text.predictions import predict_file
from auction_core._formats.text.splitting import sentences_of
from auction_core._formats.text.unlabelled import scorable
from auction_core._report.contents import Assessment
from auction_core._tasks.model import Model
from auction_core._tasks.tagging import assessment, inputs, scoring
from auction_core._tasks.tagging.config import TaggingConfig
from auction_core._tasks.tagging.decoder import Decoder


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

    def predict(self, data: Any) -> list[list[str]]:
        """IOB2 tags, or plain labels, for each sentence of a Corpus, token lists or a file."""
        corpus = inputs.as_corpus(data, self._read_options(), labelled=False)
        tags = self._decoder.tagset.to_tags(self._decoder.decode(corpus)[0])
        return [tags[start:stop] for start, stop in pairwise(inputs.bounds_of(corpus).tolist())]

    def _evaluate(self, data: Any, options: TagOptions) -> dict[str, float]:
        corpus = inputs.as_corpus(data, options, labelled=True)
        if not corpus.tags:
            raise DataError("there are no tags to score against")
        states, (path, scores) = self._decoder.tagset, self._decoder.decode(corpus)
        if states.spans:
            if corpus.scheme == "plain":
                raise DataError(
                    f"the model finds spans, but the tags are labels such as {corpus.tags[0]!r}; "
                    "choose another column with --set data.label=COLUMN"
                )
            gold = corpus.spans()
            scoring.warn_of_unseen({span.label for span in gold}, states.labels)
            return scoring.span_scores(
                gold, scorable(corpus, states.to_spans(path)), corpus.dropped
            )
        known = slice(None) if corpus.unlabelled is None else ~corpus.unlabelled
        given, called = (
            np.array(t, object)[known].tolist() for t in (corpus.tags, states.to_tags(path))
        )
        scoring.warn_of_unseen(given, states.labels)
        index = {label: at for at, label in enumerate(states.labels)}
        truth = np.array([index.get(tag, -1) for tag in corpus.tags])
        chances = self._decoder.probabilities(corpus, scores, np.maximum(truth, 0)) * (truth >= 0)
        return scoring.tag_scores(given, called, chances[known])

    def entities(self, text: str) -> list[Entity]:
        """The entities of raw text, taken as one document. With plain labels, every token."""
        if not isinstance(text, str):
            raise DataError(f"expected a string of raw text, not a {type(text).__name__}")
        sentences = sentences_of(text, self._record.tokenizer)
        offsets = [token for sentence in sentences for token in sentence]
        corpus = Corpus(
            tokens=[unicodedata.normalize("NFC", text[start:end]) for start, end in offsets],
            sentence_starts=starts_of([len(sentence) for sentence in sentences]),
            document_starts=np.zeros(1, np.int64),
        )
        found = []
        for span, probability in self._decoder.spans(corpus):
            start, end = offsets[span.start][0], offsets[span.end - 1][1]
            found.append(Entity(text[start:end], span.label, start, end, probability))
        return found

    def _predict_file(self, path: str, options: TagOptions, output: str) -> None:
        predict_file(path, options, output, self._tags_and_chances)

    def _tags_and_chances(self, corpus: Corpus) -> tuple[list[str], list[float]]:
        states, scores = self._decoder.decode(corpus)
        chances = self._decoder.probabilities(corpus, scores, states).tolist()
        return self._decoder.tagset.to_tags(states), chances

    def _read_options(self, settings: Mapping[str, Any] | None = None) -> Any:
        prefer = "spans" if self._decoder.tagset.spans else "labels"
        options = super()._read_options({"data.prefer": prefer, **(settings or {})})
        options._tokenizer = self._record.tokenizer
        return options

    def _assess(self, data: Any, options: TagOptions) -> Assessment:
        corpus = inputs.as_corpus(data, options, labelled=True)
        return assessment.assess(self._decoder, corpus, self._evaluate(corpus, options))

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self._record, self._predictor)

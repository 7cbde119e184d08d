"""The tagging model: the auction picks terms token by token, and a linear chain joins them."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from auction_core._api.errors import ConfigError, DataError
from auction_core._api.tokenizer import Tokenizer
from auction_core._config.document import Document
from auction_core._config.plan import validate
from auction_core._formats.options import TagOptions
from auction_core._formats.tables.writing import write_columns
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.predictions import predict_file
from auction_core._formats.text.tagged import stream_tagged
from auction_core._model.examples import Passages
from auction_core._recipes.evaluator import Evaluator
from auction_core._report.contents import Assessment
from auction_core._tasks.model import Model
from auction_core._tasks.picking import Prospect
from auction_core._tasks.rows.explanation import Explanation, check_count
from auction_core._tasks.scores import Scores
from auction_core._tasks.tagging import assessment, explanation, inputs, raw, scoring, uncertainty
from auction_core._tasks.tagging.config import Decoding, TaggingConfig
from auction_core._tasks.tagging.decoder import UNSURE, Decoder
from auction_core._tasks.tagging.raw import Entity

if TYPE_CHECKING:
    from auction_core._distributed.context import ComputeContext


class TaggingModel(Model):
    _config_type = TaggingConfig
    _options_type = TagOptions

    @property
    def tokenizer(self) -> Tokenizer:
        """What splits raw text for this model, with all that it learnt in training."""
        return self._record.tokenizer

    def predict(self, data: Any) -> list[list[str]]:
        """IOB2 tags, or plain labels, for each sentence of a Corpus, token lists or a file."""
        corpus = inputs.as_corpus(data, self._read_options(), labelled=False)
        return _by_sentence(self._decoder.tags(corpus), corpus)

    def predict_marginals(self, data: Any) -> list[list[dict[str, float]]]:
        """For each token of each sentence, the probability of every tag that `predict` uses."""
        corpus, decoder = (
            inputs.as_corpus(data, self._read_options(), labelled=False),
            self._decoder,
        )
        names, merge = decoder.tagset.merged()
        chances = np.minimum(decoder.marginals(corpus, decoder.scores(corpus)) @ merge, 1).tolist()
        return _by_sentence([dict(zip(names, row, strict=True)) for row in chances], corpus)

    def entities(self, text: str) -> list[Entity]:
        """The entities of raw text, taken as one document. With plain labels, every token."""
        return raw.entities(self._decoder, text, self._record.tokenizer)

    def pipe(self, texts: Iterable[str]) -> Iterator[list[Entity]]:
        """The `entities` of each text in turn. The texts are read and tagged in batches."""
        return raw.piped(self._decoder, texts, self._record.tokenizer)

    def explain(
        self, text: str | Iterable[str], index: int, *, count: int | None = 10
    ) -> Explanation:
        """The words and the terms behind the tag of one token.

        `index` is a character's offset in raw text, or a token's position in a list of tokens.
        """
        check_count(count)
        if isinstance(text, str):
            passage = raw.passage_of(text, self._record.tokenizer)
            corpus, extents = raw.corpus_of([passage]), passage.offsets or []
        else:
            corpus = Corpus.from_sentences([text])
            extents = [(at, at + 1) for at in range(len(corpus.tokens))]
        token = next((at for at, (start, end) in enumerate(extents) if start <= index < end), None)
        if token is None:
            raise DataError(f"the text has no token at index {index}")
        return explanation.explain_token(self._record, self._decoder, corpus, token, count)

    def _explain_file(self, path: str, options: TagOptions, output: str) -> None:
        corpus = inputs.as_corpus(path, options, labelled=False)
        write_columns(explanation.explain_tokens(self._record, self._decoder, corpus), output)

    def _evaluate(self, data: Any, options: TagOptions) -> Scores:
        return scoring.evaluate(self._decoder, inputs.as_corpus(data, options, labelled=True))

    def _predict_file(self, path: str, options: TagOptions, output: str) -> None:
        predict_file(path, options, output, self._decoder.tags_and_chances)

    def _evaluate_in_parts(
        self, data: Any, options: TagOptions, context: "ComputeContext"
    ) -> Scores:
        from auction_core._tasks.tagging import chunked

        return chunked.evaluate(self._decoder, data, options, context)

    def _predict_in_parts(
        self, path: str, options: TagOptions, output: str, context: "ComputeContext"
    ) -> None:
        from auction_core._tasks.tagging import chunked

        chunked.predict_file(self._decoder, path, options, output, context)

    def _prospects(self, data: Any, options: TagOptions) -> Iterator[Prospect]:
        """`data` is a file, a Corpus, raw texts or lists of tokens."""
        decoder = self._decoding({"abstain": 0})._decoder
        if isinstance(data, str | os.PathLike):
            for corpus in stream_tagged(data, options):
                yield from uncertainty.prospects(decoder, corpus)
            return
        data = data if isinstance(data, Corpus) else list(data)
        if isinstance(data, list) and all(isinstance(text, str) for text in data):
            for batch in raw.batches_of(data, self._record.tokenizer):
                yield from uncertainty.prospects(decoder, raw.corpus_of(batch), batch)
        else:
            yield from uncertainty.prospects(
                decoder, inputs.as_corpus(data, options, labelled=False)
            )

    def _passages(self, data: Any) -> Passages:
        corpus, decoder = (
            inputs.as_corpus(data, self._read_options(), labelled=False),
            self._decoder,
        )
        chances = decoder.marginals(corpus, decoder.scores(corpus))
        tagset = decoder.tagset
        labels = np.array([name[2:] for name in tagset.names] if tagset.spans else tagset.names)
        return Passages(
            _by_sentence(corpus.tokens, corpus),
            cache(lambda label: chances @ (labels == label)),
            Evaluator(inputs.as_table(corpus)).rows,
            by_token=True,
        )

    def _with(self, settings: Mapping[str, Any] | None) -> tuple[Self, Any]:
        rest = dict(settings or {})
        keys = [key for key in rest if key.startswith("model.")]
        changes = {key.removeprefix("model."): rest.pop(key) for key in keys}
        return self._decoding(changes) if changes else self, self._read_options(rest)

    def _decoding(self, changes: Mapping[str, Any]) -> Self:
        """The same model with some keys of `Decoding` changed."""
        document, tagset = Document({}), self._decoder.tagset
        for key, value in changes.items():
            document.set(f"model.{key}", value)
        given = validate(Decoding, changes, document, ("model",))
        if not tagset.spans and (given.threshold or given.recall_bias):
            raise ConfigError(
                "this model labels every token, so a threshold and recall_bias have no meaning; "
                "use abstain"
            )
        if given.abstain and UNSURE in tagset.labels:
            raise ConfigError(f"this model cannot abstain, as {UNSURE!r} is one of its labels")
        config = self._record.config
        options = config["model"] | given.model_dump(exclude_unset=True)
        twin = type(self)(replace(self._record, config=config | {"model": options}))
        twin._decoder = Decoder(twin._record, self._decoder)
        return twin

    def _read_options(self, settings: Mapping[str, Any] | None = None) -> Any:
        prefer = "spans" if self._decoder.tagset.spans else "labels"
        options = super()._read_options({"data.prefer": prefer, **(settings or {})})
        options._tokenizer = self._record.tokenizer
        return options

    def _assess(self, data: Any, options: TagOptions) -> Assessment:
        corpus = inputs.as_corpus(data, options, labelled=True)
        return assessment.assess(self._decoder, corpus, self._evaluate(corpus, options).overall)

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self._record)


def _by_sentence(values: list[Any], corpus: Corpus) -> list[list[Any]]:
    return [values[start:stop] for start, stop in pairwise(inputs.bounds_of(corpus).tolist())]

"""The cloze model: the auction fills blanks, and a model of the next word suggests words."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import quote_all
from auction_core._formats.tables.reading import Columns
from auction_core._formats.text.splitting import Splitter
from auction_core._model.next_word import NextWord
from auction_core._report.contents import Assessment
from auction_core._tasks.cloze import blanks
from auction_core._tasks.cloze.config import ClozeConfig
from auction_core._tasks.rows.classifier import TextClassifier
from auction_core._tasks.rows.explanation import check_count
from auction_core._tasks.rows.readers import MarkedRows
from auction_core._tasks.rows.texts import LABEL
from auction_core._tasks.scores import Scores

_SCORED_TOKENS = 10_000
_BATCH = 250
_TRAILING_BLANK = re.compile(r"(?<!_)_{3,}+\s*\Z")


class ClozeModel(TextClassifier):
    """It is fitted and scored on raw text, and predicts for texts that each have one `___`."""

    _config_type = ClozeConfig

    def suggest(self, text: str, *, count: int = 5) -> list[tuple[str, float]]:
        """The likeliest words to follow `text`, in lower case, with their probabilities."""
        check_count(count)
        if not isinstance(text, str):
            raise DataError(f"expected a string of raw text, not a {type(text).__name__}")
        model = self._next_word
        tokens = Splitter(self._record.tokenizer).tokens(_TRAILING_BLANK.sub("", text))
        chances = model.probabilities(model.triples([[*tokens[-2:], ""]])[-1:, :2])[0]
        best = np.argsort(-chances, kind="stable")[:count]
        return [(model.words[at], float(chances[at])) for at in best]

    @cached_property
    def _rows(self) -> MarkedRows:
        return MarkedRows(self._schema, self.labels, blanks.BLANK, self._record.tokenizer)

    def _load(self, data: Any, options: GridOptions | None = None) -> Columns:
        options = options or self._read_options()
        if blanks.is_raw(data, options):
            options = options.model_copy(update={"format": "text"})
        return super()._load(data, options)

    def _evaluate(self, data: Any, options: GridOptions) -> Scores:
        """Each occurrence of a choice is blanked in turn. `next_top1` and `next_top5` score
        `suggest` at up to 10,000 evenly spaced tokens."""
        lines = blanks.token_lines(data, options, self._record.tokenizer)
        scores = super()._evaluate(self._examples(lines), self._read_options())
        return scores._with(self._suggestion_scores(lines))

    def _assess(self, data: Any, options: GridOptions) -> Assessment:
        lines = blanks.token_lines(data, options, self._record.tokenizer)
        found = super()._assess(self._examples(lines), self._read_options())
        return replace(found, scores={**found.scores, **self._suggestion_scores(lines)})

    def _examples(self, lines: Sequence[list[str]]) -> dict[str, list]:
        rows = blanks.examples(lines, self.labels, self._record.config["model"]["reach"])
        if not rows[LABEL]:
            raise DataError(f"the text has none of the choices {quote_all(self.labels)}")
        return rows

    def _suggestion_scores(self, lines: Sequence[list[str]]) -> dict[str, float]:
        """A word outside the vocabulary is a miss."""
        model, ranks = self._next_word, []
        triples = model.triples(lines)
        triples = triples[:: -(-len(triples) // _SCORED_TOKENS)]
        known = triples[triples[:, 2] < len(model.words)]
        for start in range(0, len(known), _BATCH):
            batch = known[start : start + _BATCH]
            chances = model.probabilities(batch[:, :2])
            ranks += (chances >= np.take_along_axis(chances, batch[:, 2:], 1)).sum(axis=1).tolist()
        return {f"next_top{k}": sum(rank <= k for rank in ranks) / len(triples) for k in (1, 5)}

    @property
    def _next_word(self) -> NextWord:
        assert self._record.next_word
        return self._record.next_word

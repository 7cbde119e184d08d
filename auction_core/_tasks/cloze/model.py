"""The cloze model: the auction fills blanks, and a model of the next word suggests words."""

import logging
import re
import warnings
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from auction_core._api.errors import AuctionWarning, DataError
from auction_core._api.evaluator import Evaluator
from auction_core._api.feature import Feature
from auction_core._api.table import Table
from auction_core._api.values import as_block, dense
from auction_core._fitting.selection import Problem, Selection, Selector
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import quote_all
from auction_core._formats.tables.grid import object_array
from auction_core._formats.tables.reading import Columns
from auction_core._tasks.cloze import blanks
from auction_core._tasks.cloze.config import NORMAL, ClozeConfig
from auction_core._tasks.cloze.next_word import NextWord
from auction_core._tasks.documents.model import LABEL, check_count
from auction_core._tasks.senses.marks import INDEX, TOKENS
from auction_core._tasks.senses.model import SenseModel
from auction_core._tasks.table.final import Fitted
from auction_core._tasks.table.inputs import Training
from auction_core._tasks.table.response import response_of

_SCORED_TOKENS = 10_000
_BATCH = 250
_TRAILING_BLANK = re.compile(r"(?<!_)_{3,}+\s*\Z")


class ClozeModel(SenseModel):
    """It is fitted and scored on raw text, and predicts for texts that each have one `___`."""

    _config_type = ClozeConfig
    _dtype = np.float32
    _mark = blanks.BLANK

    def suggest(self, text: str, *, count: int = 5) -> list[tuple[str, float]]:
        """The likeliest words to follow `text`, in lower case, with their probabilities."""
        check_count(count)
        if not isinstance(text, str):
            raise DataError(f"expected a string of raw text, not a {type(text).__name__}")
        model, tokens = self._next_word, NORMAL.tokens(_TRAILING_BLANK.sub("", text))
        chances = model.probabilities(model.triples([[*tokens[-2:], ""]])[-1:, :2])[0]
        best = np.argsort(-chances, kind="stable")[:count]
        return [(model.words[at], float(chances[at])) for at in best]

    def evaluate(self, data: Any) -> dict[str, float]:
        """Scores on raw text, with each occurrence of a choice blanked in turn.

        `next_top1` and `next_top5` score `suggest` at up to 10,000 evenly spaced tokens.
        """
        return self._evaluate_file(data, self._read_options())

    @classmethod
    def _train(cls, data: Any, selector: Selector[Any]) -> Self:
        config = selector.plan.config
        lines = blanks.token_lines(data, config.data, config.model.max_tokens)
        record = super()._train(_training_of(lines, config), selector)._record
        extras = dict(record.extras)
        states_of = partial(_states_of, extras.pop("states"))
        model = NextWord.fit(lines, config.model.vocabulary, states_of)
        extras["next_word"] = {field.name: getattr(model, field.name) for field in fields(model)}
        return cls(replace(record, extras=extras))

    @classmethod
    def _final_fit(cls, selection: Selection, problem: Problem, config: Any) -> Fitted:
        states = selection.groups.get(config.model.states, ())
        return replace(super()._final_fit(selection, problem, config), extras={"states": states})

    def _load(self, data: Any, options: GridOptions | None = None) -> Columns:
        options = options or self._read_options()
        if blanks.is_raw(data, options):
            options = options.model_copy(update={"format": "text"})
        return super()._load(data, options)

    def _evaluate_file(self, path: Any, options: GridOptions) -> dict[str, float]:
        return self._examples_and_scores(path, options)[1]

    def _examples_and_scores(
        self, data: Any, options: GridOptions
    ) -> tuple[dict[str, list], dict[str, float]]:
        lines = blanks.token_lines(data, options)
        rows = blanks.examples(lines, self.labels, self._record.config["model"]["reach"])
        if not rows[LABEL]:
            raise DataError(f"the text has none of the choices {quote_all(self.labels)}")
        return rows, super().evaluate(rows) | self._suggestion_scores(lines)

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

    @cached_property
    def _next_word(self) -> NextWord:
        return NextWord(**self._record.extras["next_word"])


def _training_of(lines: Sequence[list[str]], config: ClozeConfig) -> Training:
    choices = config.model.choices
    rows = blanks.examples(lines, choices, config.model.reach)
    if absent := [word for word in choices if word not in set(rows[LABEL])]:
        if len(absent) > len(choices) - 2:
            raise DataError(
                f"the text must have two of the choices, and it lacks {quote_all(absent)}; "
                "name others with --set 'model.choices=[a, b]'"
            )
        message = f"the text lacks {quote_all(absent)}, so no blank will be filled with that"
        warnings.warn(message, AuctionWarning, stacklevel=2)
    tokens = sum(map(len, lines))
    logging.getLogger("auction").info(f"{len(rows[LABEL]):,} blanks in {tokens:,} tokens")
    columns = {TOKENS: object_array(rows[TOKENS]), INDEX: np.array(rows[INDEX], float)}
    response = response_of(object_array(rows[LABEL]), LABEL, "multinomial")
    return Training(columns, response, LABEL, hidden=frozenset([INDEX]))


def _states_of(features: Sequence[Feature], words: Sequence[str]) -> np.ndarray:
    """The values of `features` for a blank that follows each word. Shape (words, d)."""
    tokens = object_array([[word, ""] for word in words])
    evaluator = Evaluator(Table({TOKENS: tokens, INDEX: np.ones(len(words))}))
    blocks = [as_block(dense(evaluator.rows(feature))) for feature in features]
    return np.hstack(blocks) if blocks else np.zeros((len(words), 1))

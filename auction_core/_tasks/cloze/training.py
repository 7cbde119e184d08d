"""Fits the cloze model to raw text."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from auction_core._api.disclosure import originals_of
from auction_core._api.errors import AuctionWarning, DataError
from auction_core._api.family import Family
from auction_core._api.feature import Feature
from auction_core._arrays import as_block, dense
from auction_core._fitting.selection import Selector
from auction_core._formats.problems import quote_all
from auction_core._formats.tables.grid import object_array
from auction_core._model.record import Record
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.table import Table
from auction_core._tasks.cloze import blanks
from auction_core._tasks.cloze.config import ClozeConfig
from auction_core._tasks.cloze.next_word import commonest, fit_next_word
from auction_core._tasks.documents.privacy import masked
from auction_core._tasks.documents.training import fit_texts
from auction_core._tasks.rows.inputs import Training
from auction_core._tasks.rows.marks import INDEX, TOKENS
from auction_core._tasks.rows.response import response_of, settled
from auction_core._tasks.rows.texts import LABEL

_LINE_TOKENS = 1000


def train(data: Any, selector: Selector[ClozeConfig]) -> Record:
    config = selector.plan.config
    lines = blanks.token_lines(data, config.data, selector.plan.tokenizer, config.model.max_tokens)
    if len(lines) == 1:  # It stands for a text whose line breaks were lost.
        lines = [lines[0][at : at + _LINE_TOKENS] for at in range(0, len(lines[0]), _LINE_TOKENS)]
    originals, lines = originals_of(lines), masked(lines) if config.private else lines
    training, owners = _training_of(lines, config, selector.plan.family)
    record, result = fit_texts(
        training,
        selector,
        needed=(TOKENS, INDEX),
        dtype=np.float32,
        confirm=False,
        originals=originals[owners],
    )
    states_of = partial(_states_of, result.groups.get(config.model.states or "", ()))
    del result, training  # The next word needs the room.
    words = commonest(lines, originals if config.private else None, config.model)
    return replace(record, next_word=fit_next_word(lines, words, states_of))


def _training_of(
    lines: Sequence[list[str]], config: ClozeConfig, family: Family | None
) -> tuple[Training, list[int]]:
    """The blanks, and the line of each."""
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
    family, response = response_of(object_array(rows[LABEL]), LABEL, family)
    training = Training(columns, settled(family, response), response, hidden=frozenset([INDEX]))
    return training, rows[blanks.LINE]


def _states_of(features: Sequence[Feature], words: Sequence[str]) -> np.ndarray:
    """The values of `features` for a blank that follows each word. Shape (words, d)."""
    tokens = object_array([[word, ""] for word in words])
    evaluator = Evaluator(Table({TOKENS: tokens, INDEX: np.ones(len(words))}))
    blocks = [as_block(dense(evaluator.rows(feature))) for feature in features]
    return np.hstack(blocks) if blocks else np.zeros((len(words), 1))

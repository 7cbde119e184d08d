"""Fits the model of word senses."""

from dataclasses import replace
from typing import Any

from auction_core._fitting.selection import Selector
from auction_core._formats.tables.grid import name_key, object_array
from auction_core._model.record import Record
from auction_core._tasks.documents.privacy import masked
from auction_core._tasks.documents.training import fit_texts
from auction_core._tasks.rows import inputs
from auction_core._tasks.rows.examination import examined
from auction_core._tasks.rows.marks import INDEX, TOKENS, WORD, marked
from auction_core._tasks.rows.texts import LABEL, TEXT
from auction_core._tasks.senses.config import SenseConfig


def train(data: Any, selector: Selector[SenseConfig]) -> Record:
    options = selector.plan.config.data
    columns = marked(inputs.load(data, options), WORD, selector.plan.tokenizer)
    training = inputs.read_training(columns, LABEL, options, selector.plan.family)
    places = [name for name in training.columns if name_key(name) in (TEXT, INDEX)]
    training = examined(replace(training, hidden=training.hidden.union(places)), options, [TOKENS])
    if selector.plan.config.private:
        tokens = object_array(masked(training.columns[TOKENS].tolist()))
        training = replace(training, columns=training.columns | {TOKENS: tokens})
    return fit_texts(training, selector, needed=(TOKENS, INDEX))[0]

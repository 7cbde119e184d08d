"""The words and the terms behind one prediction."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from auction_core._api.evaluator import Evaluator
from auction_core._api.feature import Feature, columns_used, in_order
from auction_core._api.table import Table
from auction_core._api.values import as_block
from auction_core._formats.tables.grid import object_array
from auction_core._model.predictor import Predictor
from auction_core._model.preparation import Tokens
from auction_core._model.record import Record

_TOKEN_BUDGET = 3_000_000
_FEWEST_WORDS = 20


@dataclass(frozen=True)
class Explanation:
    """Effects are on the log odds of `prediction` against `rival`, or on a predicted number.

    The effects on a number are those before it is brought within its bounds.
    Both lists run from the largest effect, of either sign, to the smallest.
    """

    prediction: Any
    probability: float | None
    rival: Any
    """The second likeliest label. Like `probability`, it is None for a number."""
    words: list[tuple[str, float]]
    """What would be lost if every occurrence of the word were blanked out."""
    terms: list[tuple[str, float]]
    """What each term of the model adds. These and the intercept sum to the whole."""


def explain(record: Record, predictor: Predictor, row: Table, count: int | None) -> Explanation:
    """`row` is a Table of one row."""
    row = _tokenized(row, predictor.recipe)
    scores = predictor.sums(row)
    predicted = record.family.predict(predictor.bounded(scores))[0]
    if record.labels:
        chances = predicted
        best, second = np.argsort(-chances, kind="stable")[:2]
        contrast = np.zeros(len(chances))
        contrast[best], contrast[second] = 1, -1
        contrast = contrast[-scores.shape[1] :]  # The one score of two classes is the second's.
        prediction, rival = record.labels[best], record.labels[second]
        probability = float(chances[best])
    else:
        contrast, prediction, probability, rival = np.ones(1), float(predicted), None, None
    words: list[tuple[str, float]] = []
    for name in row.names:
        if isinstance(row[name][0], list) and (blanked := _words(row[name][0])):
            losses = (scores - predictor.sums(_without(row, name, blanked))) @ contrast
            words += zip(blanked, losses.tolist(), strict=True)
    terms = _ranked(list(_terms(record, row, contrast)), count)
    return Explanation(prediction, probability, rival, _ranked(words, count), terms)


def _tokenized(row: Table, recipe: Feature) -> Table:
    """The row with its texts split as the model splits them, so that words can be blanked."""
    columns, evaluator = {name: row[name] for name in row.names}, Evaluator(row)
    for step in in_order([recipe]):
        if isinstance(step.transform, Tokens):
            columns[columns_used([step]).pop()] = evaluator.rows(step)
    return Table(columns)


def _words(tokens: Sequence[str]) -> list[str]:
    """The distinct words; of a very long text, the commonest, since each costs a prediction."""
    most = max(_TOKEN_BUDGET // max(len(tokens), 1), _FEWEST_WORDS)
    return [word for word, _ in Counter(t.lower() for t in tokens if t).most_common(most)]


def _without(row: Table, name: str, words: Sequence[str]) -> Table:
    """A copy of the row for each word, with gaps in its place so that no new n-gram arises."""
    pairs = [(token, token.lower()) for token in row[name][0]]
    texts = [["" if lower == word else token for token, lower in pairs] for word in words]
    copies = {column: row[column].repeat(len(words)) for column in row.names}
    return Table({**copies, name: object_array(texts)})


def _terms(record: Record, row: Table, contrast: np.ndarray) -> Iterator[tuple[str, float]]:
    evaluator = Evaluator(row)
    for term, weights in zip(record.terms, record.weights, strict=True):
        effect = as_block(evaluator.rows(term.feature)) @ (weights @ contrast)
        yield term.feature.name, float(effect[0])


def _ranked(effects: list[tuple[str, float]], count: int | None) -> list[tuple[str, float]]:
    return sorted((pair for pair in effects if pair[1]), key=lambda pair: -abs(pair[1]))[:count]

"""The words and the terms behind one prediction."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from auction_core._api.errors import ConfigError
from auction_core._api.feature import Feature, columns_used, in_order
from auction_core._arrays import as_block
from auction_core._formats.tables.grid import object_array
from auction_core._model.predictor import Predictor
from auction_core._model.preparation import Tokens
from auction_core._model.record import Record
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.marks import Tokenized
from auction_core._recipes.table import Table
from auction_core._tasks.rows.marks import INDEX

_TOKEN_BUDGET = 3_000_000
_FEWEST_WORDS, _SHORTLIST = 20, 40
_SHORT_TEXT, _PIECE = 400, 12  # tokens
SHOWN_WORDS, _SHOWN_TERMS = 5, 3


@dataclass(frozen=True)
class Explanation:
    """Effects are on the log odds of `prediction` against `rival`, or on a predicted number.

    The effects on a number are those before it is brought within its bounds.
    Both lists run from the largest effect, of either sign, to the smallest.
    """

    prediction: Any
    probability: float | None
    rival: Any
    """The second likeliest label. Like `probability`, it is None for a number. It is None too
    where a text may have several labels, since each is then weighed against its own absence."""
    words: list[tuple[str, float]]
    """What would be lost if every occurrence of the word were blanked out."""
    terms: list[tuple[str, float]]
    """What each term of the model adds. These and the intercept sum to the whole."""


def check_count(count: int | None) -> None:
    if count is not None and count < 1:
        raise ConfigError(f"count must be at least 1, not {count}")


class Contest(NamedTuple):
    """What is to be explained. `contrast` weighs the scores."""

    prediction: Any
    probability: float | None
    rival: Any
    contrast: np.ndarray


def contest_of(predicted: np.ndarray, labels: Sequence[Any], label: int | None) -> Contest:
    """A number, or a class against the likeliest of the others. By default, the likeliest class."""
    if not labels:
        return Contest(float(predicted), None, None, np.ones(1))
    ranks = np.argsort(-predicted, kind="stable").tolist()
    best = ranks[0] if label is None else label
    second, contrast = ranks[ranks[0] == best], np.zeros(len(labels))
    contrast[best], contrast[second] = 1, -1
    # The one score of two classes is the second's.
    contrast = contrast[len(labels) == 2 :]
    return Contest(labels[best], float(predicted[best]), labels[second], contrast)


def explain(
    record: Record,
    predictor: Predictor,
    row: Table,
    count: int | None,
    contest: Callable[[np.ndarray], Contest],
) -> Explanation:
    """`row` is a Table of one row, and `contest` is given its prediction."""
    row = _tokenized(row, predictor.recipe)
    predicted = record.family.predict(predictor.scores(row))[0]
    prediction, probability, rival, contrast = contest(predicted)
    words: list[tuple[str, float]] = []

    def score(rows: Table) -> np.ndarray:
        return predictor.sums(rows) @ contrast

    for name in row.names:
        if isinstance(row[name][0], list) and (blanked := _words(row, name, count, score)):
            losses = score(row) - score(_without(row, name, blanked))
            words += zip(blanked, losses.tolist(), strict=True)
    terms = _ranked(list(_terms(record, row, contrast)), count)
    return Explanation(prediction, probability, rival, _ranked(words, count), terms)


def as_columns(explanations: Sequence[Explanation]) -> dict[str, list[Any]]:
    """What `auction explain` appends to the data."""
    columns = {
        name: [getattr(item, name) for item in explanations]
        for name in ("prediction", "probability", "rival")
        if any(getattr(item, name) is not None for item in explanations)
    }
    for part, count in (("word", SHOWN_WORDS), ("term", _SHOWN_TERMS)):
        ranked = [getattr(item, f"{part}s") for item in explanations]
        for rank in range(count):
            pairs = [own[rank] if rank < len(own) else (None, None) for own in ranked]
            columns[f"{part}_{rank + 1}"] = [name for name, _ in pairs]
            columns[f"{part}_effect_{rank + 1}"] = [size and round(size, 3) for _, size in pairs]
    return columns


def text_columns(recipe: Feature) -> dict[str, Feature]:
    """The columns that a model splits into tokens, each with the step that does it."""
    steps = (step for step in in_order([recipe]) if isinstance(step.transform, Tokens))
    return {columns_used([step]).pop(): step for step in steps}


def _tokenized(row: Table, recipe: Feature) -> Table:
    """The row with its texts split as the model splits them, so that words can be blanked."""
    columns, evaluator = {name: row[name] for name in row.names}, Evaluator(row)
    for name, step in text_columns(recipe).items():
        tokens, text = evaluator.rows(step)[0], row[name][0]
        columns[name] = object_array([Tokenized(tokens, text) if isinstance(text, str) else tokens])
    return Table(columns)


def _words(
    row: Table, name: str, count: int | None, score: Callable[[Table], np.ndarray]
) -> list[str]:
    """The distinct words. Each costs a prediction, so of a long text only those that may lead.

    They are found by blanking each word within short pieces of the text, in linear time.
    """
    tokens = row[name][0]
    counts = Counter(token.lower() for token in tokens if token)
    most = max(_TOKEN_BUDGET // max(len(tokens), 1), _FEWEST_WORDS)
    most = most if count is None else min(most, _SHORTLIST + 4 * count)
    if len(counts) <= most or len(tokens) <= _SHORT_TEXT or INDEX in row:  # Pieces have no mark.
        return [word for word, _ in counts.most_common(most if len(tokens) > _SHORT_TEXT else None)]
    pieces = [tokens[at : at + _PIECE] for at in range(0, len(tokens), _PIECE)]
    pieces = [Tokenized(p, " ".join(p)) if isinstance(tokens, Tokenized) else p for p in pieces]
    cases = [
        (at, word) for at, own in enumerate(pieces) for word in dict.fromkeys(map(str.lower, own))
    ]
    owners, words = zip(*cases, strict=True)
    whole = score(_with(row, name, pieces))[list(owners)]
    losses = whole - score(_with(row, name, [_blanked(pieces[at], word) for at, word in cases]))
    totals = dict.fromkeys(words, 0.0)
    for word, loss in zip(words, losses.tolist(), strict=True):
        totals[word] += loss
    # In the whole text, each further occurrence counts for less.
    return sorted(counts, key=lambda word: -abs(totals[word]) / counts[word] ** 0.5)[:most]


def _without(row: Table, name: str, words: Sequence[str]) -> Table:
    return _with(row, name, [_blanked(row[name][0], word) for word in words])


def _with(row: Table, name: str, texts: list[list[str]]) -> Table:
    """A copy of the row for each text."""
    copies = {column: row[column].repeat(len(texts)) for column in row.names}
    return Table({**copies, name: object_array(texts)})


def _blanked(tokens: list[str], word: str) -> list[str]:
    """With gaps in the word's place, so that no new n-gram arises. Rules read the text itself."""
    left = ["" if token.lower() == word else token for token in tokens]
    return Tokenized(left, _cut(tokens.text, word)) if isinstance(tokens, Tokenized) else left


def _cut(text: str, word: str) -> str:
    return re.sub(rf"(?i)(?<!\w){re.escape(word)}(?!\w)", "___", text)


def _terms(record: Record, row: Table, contrast: np.ndarray) -> Iterator[tuple[str, float]]:
    evaluator = Evaluator(row)
    for term, weights in zip(record.terms, record.weights, strict=True):
        effect = as_block(evaluator.rows(term.feature)) @ (weights @ contrast)
        yield term.feature.name, float(effect[0])


def _ranked(effects: list[tuple[str, float]], count: int | None) -> list[tuple[str, float]]:
    return sorted((pair for pair in effects if pair[1]), key=lambda pair: -abs(pair[1]))[:count]

"""The terms and the words behind a token's tag."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from auction_core._api.feature import Feature
from auction_core._arrays import as_block
from auction_core._formats.text.corpus import Corpus
from auction_core._lazy import sparse
from auction_core._model.record import Record
from auction_core._model.summands import summands
from auction_core._recipes.evaluator import Evaluator
from auction_core._tasks.rows.explanation import Explanation
from auction_core._tasks.tagging import inputs
from auction_core._tasks.tagging.decoder import Decoder, chunks

NEIGHBOURS, INTERCEPT = "(neighbouring tags)", "(intercept)"
_REASONS = 5
_REACH = 6  # words on either side that are blanked in turn
_TINY = 1e-300


@dataclass(frozen=True)
class _Contest:
    """Each token's state, against the likeliest state that has another label."""

    best: np.ndarray
    rival: np.ndarray
    probability: np.ndarray
    """That of the best state's tag."""
    log_odds: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, decoder: Decoder, corpus: Corpus) -> "_Contest":
        scores, tagset = decoder.scores(corpus), decoder.tagset
        best, chances = decoder.path(corpus, scores), decoder.marginals(corpus, scores)
        labels = tagset.classes(np.arange(scores.shape[1]))
        rival = np.where(labels == labels[best, None], -1, chances).argmax(axis=1)
        merge = tagset.merged()[1]
        probability = np.minimum((chances * (merge @ merge.T)[best]).sum(axis=1), 1)
        return cls(best, rival, probability, _gap(np.log(chances + _TINY), best, rival), scores)


def explain_token(
    record: Record, decoder: Decoder, corpus: Corpus, token: int, count: int | None
) -> Explanation:
    """`corpus` is one document."""
    contest, rows = _Contest.of(decoder, corpus), np.array([token])
    pair = contest.best[rows], contest.rival[rows]
    terms = [(str(names[0]), float(e[0])) for names, e in _effects(record, corpus, contest, rows)]
    bounds, words = inputs.bounds_of(corpus), []
    sentence = np.searchsorted(bounds, token, "right") - 1
    for at in range(max(bounds[sentence], token - _REACH), token + _REACH + 1):
        if at < bounds[sentence + 1]:
            blanked = replace(corpus, tokens=[*corpus.tokens[:at], "", *corpus.tokens[at + 1 :]])
            chances = decoder.marginals(blanked, decoder.scores(blanked))[rows]
            loss = contest.log_odds[token] - _gap(np.log(chances + _TINY), *pair)[0]
            words.append((corpus.tokens[at], float(loss)))
    prediction, rival = decoder.tagset.to_tags(np.concatenate(pair))
    words, terms = (
        sorted((p for p in pairs if p[1]), key=lambda p: -abs(p[1]))[:count]
        for pairs in (words, terms)
    )
    return Explanation(prediction, float(contest.probability[token]), rival, words, terms)


def explain_tokens(record: Record, decoder: Decoder, corpus: Corpus) -> dict[str, Any]:
    """Columns with a row for each token, and the few largest effects on its tag."""
    parts = [_columns(record, decoder, part) for part in chunks(corpus)]
    sizes = np.diff(inputs.bounds_of(corpus))
    return {
        "sentence": np.repeat(np.arange(len(corpus)) + 1, sizes),
        "word": corpus.tokens,
        **{name: np.concatenate([part[name] for part in parts]) for name in parts[0]},
    }


def _columns(record: Record, decoder: Decoder, corpus: Corpus) -> dict[str, np.ndarray]:
    contest, rows = _Contest.of(decoder, corpus), np.arange(len(corpus.tokens))
    names, sizes = np.full((len(rows), _REASONS), None), np.zeros((len(rows), _REASONS))
    for own, effects in _effects(record, corpus, contest, rows):
        least = np.abs(sizes).argmin(axis=1)
        larger = np.flatnonzero(np.abs(effects) > np.abs(sizes[rows, least]))
        names[larger, least[larger]], sizes[larger, least[larger]] = own[larger], effects[larger]
    columns = {
        "prediction": np.array(decoder.tagset.to_tags(contest.best), object),
        "probability": contest.probability.round(4),
        "rival": np.array(decoder.tagset.to_tags(contest.rival), object),
        "log_odds": contest.log_odds.round(3),
    }
    for rank, places in enumerate(np.argsort(-np.abs(sizes), axis=1, kind="stable").T, 1):
        columns[f"term_{rank}"] = names[rows, places]
        columns[f"effect_{rank}"] = sizes[rows, places].round(3)
    return columns


def _effects(
    record: Record, corpus: Corpus, contest: _Contest, rows: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each part of the log odds: its name at each of `rows`, and what it adds there."""
    evaluator, pair = Evaluator(inputs.as_table(corpus)), (contest.best[rows], contest.rival[rows])
    constant, blocks = summands(record)
    for feature, weights in blocks:
        values = as_block(evaluator.rows(feature, rows))
        yield _names(feature, values), _gap(values @ weights, *pair)
    yield np.full(len(rows), INTERCEPT), constant[pair[0]] - constant[pair[1]]
    yield np.full(len(rows), NEIGHBOURS), contest.log_odds[rows] - _gap(contest.scores[rows], *pair)


def _names(feature: Feature, values: Any) -> np.ndarray:
    """Where one indicator of a block is on, its own name says more than the block's."""
    names = np.full(values.shape[0], feature.name, object)
    if sparse.issparse(values):
        lone = np.flatnonzero(np.diff(values.indptr) == 1)
        columns, which = np.unique(values.indices[values.indptr[lone]], return_inverse=True)
        names[lone] = np.array([feature[column].name for column in columns], object)[which]
    return names


def _gap(values: np.ndarray, best: np.ndarray, rival: np.ndarray) -> np.ndarray:
    rows = np.arange(len(best))
    return values[rows, best].astype(float) - values[rows, rival]

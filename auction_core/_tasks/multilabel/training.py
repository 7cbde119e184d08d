"""Fits the model of several labels: an auction for each, and then their thresholds."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionWarning, ConfigError, DataError
from auction_core._api.final import Coefficients, Selection
from auction_core._api.response import Response
from auction_core._arrays import as_block
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.final.blend import Blend
from auction_core._fitting.finish import coefficients_of, record_of
from auction_core._fitting.rules.hearing import Hearing
from auction_core._fitting.selection import Selector, warn_if_nothing_passed
from auction_core._fitting.series import Series
from auction_core._formats.problems import quote, quote_all
from auction_core._formats.tables.reading import find_column
from auction_core._model.record import Record
from auction_core._model.summary import accepted_in
from auction_core._recipes.evaluator import Evaluator
from auction_core._stats.families.logistic import Binomial
from auction_core._stats.families.multilabel import Multilabel
from auction_core._stats.thresholds import best_thresholds
from auction_core._tasks.documents import training as documents
from auction_core._tasks.documents.classifiers import going_forward, trimmed
from auction_core._tasks.multilabel import sets
from auction_core._tasks.multilabel.config import MultilabelConfig, MultilabelData
from auction_core._tasks.multilabel.scoring import calibration_of
from auction_core._tasks.reporting.profile import SAMPLE_ROWS, with_profile
from auction_core._tasks.rows import inputs
from auction_core._tasks.rows.confirmation import with_text_findings
from auction_core._tasks.rows.examination import examined
from auction_core._tasks.rows.inputs import Training
from auction_core._tasks.rows.response import MAX_CLASSES
from auction_core._tasks.rows.texts import LABEL


def train(data: Any, selector: Selector[MultilabelConfig]) -> Record:
    if selector.checkpoint is not None:
        raise ConfigError("a multilabel fit holds many short auctions, and has no checkpoint")
    plan = selector.plan = going_forward(trimmed(selector.plan))
    training = _read(data, plan.config.data)
    split = documents.texts_of(training, plan.config.data)
    training = examined(training, plan.config.data, split)
    response = training.response
    table = documents.table_of(training, plan, split)
    series = Series.on(evaluator := Evaluator(table), selector)
    # The commonest labels go first, as their winnings give the rare ones a chance.
    responses = {
        str(response.labels[at]): Dataset(table, Binomial(), _of_one(response, at))
        for at in np.argsort(-response.values.sum(axis=0), kind="stable")
        if 0 < response.values[:, at].sum() < table.rows
    }
    chosen = dict(series.selections(responses))
    _report(series, chosen, response.labels)
    usual, fits = _usual_log_odds(response), {}
    for label, own in chosen.items():
        blend = Blend(ridge=plan.config.model.ridge, shift=True, locked=(), usual=usual[label])
        fits[label] = coefficients_of(own, blend, plan.final)
    fitted, scores = _side_by_side(fits, evaluator, response)
    chances = Multilabel().predict(scores)
    family = Multilabel(
        thresholds=tuple(best_thresholds(chances, response.values, response.shares).tolist()),
        never_empty=bool(response.values.any(axis=1).all()),
    )
    whole = Dataset(table, family, response)
    record = record_of(plan, whole, fitted, series.ledger, series.stopped)
    if (hearing := Hearing.on(evaluator)) is not None:
        record = hearing.added_to(record)
    rows = np.arange(0, table.rows, -(-table.rows // SAMPLE_ROWS))
    sample = chances[rows], response.take(rows)
    record = with_profile(record, evaluator, rows, lambda: calibration_of(*sample))
    record = with_text_findings(record, selector, evaluator, series.cache.groups, response)
    return documents.reading_texts(record, training, split)


def _read(data: Any, options: MultilabelData) -> Training:
    """The response's values are whether each row has each label, shape (n, K)."""
    columns = inputs.load(data, options).without([])
    source = columns.grid.problems.name
    target = find_column(columns, options.target or LABEL, source=source)
    numbers: dict[tuple[Any, ...], int] = {}
    cells = sets.sets_of(columns, target, options.separator)
    # The rows are sorted out as for any response, with a number in place of each set.
    columns[target] = np.array([numbers.setdefault(own, len(numbers)) for own in cells], float)
    training = inputs.training_of(columns, target, options, Multilabel())
    kept, codes = np.unique(training.response.values.astype(int), return_inverse=True)
    distinct = list(map(list(numbers).__getitem__, kept))
    labels = sets.in_order(label for own in distinct for label in own)
    if len(distinct) < 2:
        same = f"the same labels, {quote_all(map(str, labels))}" if labels else "no label"
        raise DataError(f"there is nothing to learn: every row of {quote(target)} has {same}")
    if len(labels) > MAX_CLASSES:
        raise DataError(
            f"{quote(target)} has {len(labels):,} labels, and the most is {MAX_CLASSES:,}; check "
            "--target and data.separator"
        )
    given = sets.membership(distinct, labels)[codes]
    return replace(training, response=replace(training.response, values=given, labels=labels))


def _of_one(response: Response, at: int) -> Response:
    return replace(response, values=response.values[:, at].astype(int), labels=(False, True))


def _usual_log_odds(response: Response) -> dict[str, float]:
    counts = response.shares @ response.values
    odds = (counts + 0.5) / (len(response.values) - counts + 0.5)
    return dict(zip(map(str, response.labels), np.log(odds).tolist(), strict=True))


def _side_by_side(
    fits: Mapping[str, Coefficients], evaluator: Evaluator, response: Response
) -> tuple[Coefficients, np.ndarray]:
    """One model with a score for each label, and its held-out scores of the training rows."""
    columns = {str(label): at for at, label in enumerate(response.labels)}
    intercept, each = np.array([*_usual_log_odds(response).values()]), np.eye(len(columns))
    scores, terms, weights, background = np.zeros(response.values.shape), [], [], []
    for label, fit in fits.items():
        at = columns[label]
        intercept[at], own = fit.intercept[0], [term.feature for term in fit.terms or ()]
        terms += [
            replace(t, feature=t.feature.named(f"{label}: {t.feature.name}"))
            for t in fit.terms or ()
        ]
        weights += [part * each[at] for part in fit.weights]
        background += [(feature, part * each[at]) for feature, part in fit.background]
        for feature, part in [*zip(own, fit.weights, strict=True), *fit.background]:
            scores[:, at] += as_block(evaluator.rows(feature)) @ part[:, 0]
    whole = Coefficients(intercept=intercept, weights=weights, terms=terms, background=background)
    return whole, scores + intercept


def _report(series: Series, chosen: Mapping[str, Selection], labels: Sequence[Any]) -> None:
    terms = [term for own in chosen.values() for term in own.terms]
    outcome = accepted_in(sum(term.expert is not None for term in terms), len(series.ledger))
    logging.getLogger("auction").info("%s for %d labels", outcome, len(labels))
    if terms:
        warn_if_nothing_passed(terms, series.ledger, series.stopped)
    if bare := [name for name in map(str, labels) if not (name in chosen and chosen[name].terms)]:
        cause = (
            f"the fit stopped ({series.stopped})" if series.cut_short else "nothing passed its test"
        )
        message = f"{cause} for {len(bare)} of {len(labels)} labels, so each has one probability"
        warnings.warn(f"{message} for all texts: {quote_all(bare)}", AuctionWarning, stacklevel=2)

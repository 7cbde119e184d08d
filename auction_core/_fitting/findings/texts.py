"""Confirms the words, phrases and rules of labelled texts, each given the rest of the text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from auction_core._api.response import Response
from auction_core._fitting.findings.cues import IDEAS, Hypotheses, findings_of
from auction_core._fitting.units import folds_of, ways_of
from auction_core._model.cues import PHRASE, WORD, Cues
from auction_core._model.findings import Findings
from auction_core._stats.cue_controls import calibration, sparse_ridge
from auction_core._stats.cue_test import Outcome

_FOLDS = 4
_SHORT, _LONGEST = 30, 4
"""Texts with over four times as many distinct words as is usual are left out, as they cost most."""
_FREE = 0.05  # The share of the ridge that a rule or another column bears.


def confirm_texts(
    cues: Sequence[Cues], others: Any, response: Response, *, rate: float, seed: int
) -> Findings:
    """`others` is a sparse block of the table's other columns, which serve as controls."""
    lengths = next(own for own in cues if own.kind == WORD).present.sum(axis=1)
    usual = max(float(np.quantile(lengths, 0.75)), _SHORT)
    if (lengths > _LONGEST * usual).any():
        kept = np.flatnonzero(lengths <= _LONGEST * usual)
        cues = [own._replace(present=own.present[kept]) for own in cues]
        others, response, lengths = others[kept], response.take(kept), lengths[kept]
    # A word says less in a long text, which would otherwise make all words seem to go together.
    damping = np.sqrt(usual / np.maximum(lengths, usual)).astype(np.float32)
    ways, (labels, y) = ways_of(response), _columns(response)
    offered = Hypotheses.of(cues, ways)
    if not len(offered.kinds):
        return Findings(rate=rate, offered=0, unit="cue")
    # Phrases stay out of the ridge, or they would take their words' effects.
    fitted_cues = np.flatnonzero(offered.kinds != PHRASE)
    damped = offered.present[:, fitted_cues].multiply(damping[:, None])
    x = sparse.hstack([damped, others], format="csr", dtype=np.float32)
    free = np.append(np.isin(offered.kinds[fitted_cues], IDEAS), np.ones(others.shape[1], bool))
    folds, weights = folds_of(response, _FOLDS, seed), response.shares * np.square(damping)
    held_out = np.zeros(y.shape)
    coefficients = np.zeros((len(labels), _FOLDS, len(offered.kinds)), np.float32)
    for fold in np.unique(folds) if np.ptp(folds) and x.shape[1] else ():
        taught, own = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        fitted = sparse_ridge(x[taught], y[taught], weights[taught], np.where(free, _FREE, 1))
        scores = x @ fitted
        held_out[own] = scores[own] - np.average(scores[taught], axis=0, weights=weights[taught])
        coefficients[:, fold, fitted_cues] = fitted[: len(fitted_cues)].T
    columns = np.repeat(np.arange(len(offered.kinds)), np.diff(offered.present.indptr))
    places = folds[offered.present.indices] * len(offered.kinds) + columns
    values = damping[offered.present.indices]
    clusters, tests = [ids for ids in ways if ids.max() + 1 < len(ids)], []
    for k, label in enumerate(labels):
        known, logistic = np.column_stack([held_out[:, k], np.log1p(lengths)]), label is not None
        fit = calibration(known, y[:, k], weights, logistic=logistic)
        outcome = Outcome(y[:, k], weights, fit[0] + known @ fit[1:], logistic, clusters)
        own = values * (np.float32(fit[1]) * coefficients[k]).ravel()[places]
        tests.append(offered.tested(own, outcome, len(labels)))
    return findings_of([(offered, tests)], labels, response.name, rate)


def _columns(response: Response) -> tuple[Sequence[Any], np.ndarray]:
    """The labels to test for, and a column for each. Of two classes the second says it all."""
    values, labels = response.values, response.labels
    if not labels or values.ndim == 2:
        return labels or [None], values.reshape(len(values), -1).astype(float)
    first = int(len(labels) == 2)
    return labels[first:], (values[:, None] == np.arange(first, len(labels))).astype(float)

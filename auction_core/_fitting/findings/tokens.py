"""Confirms a tagger's cues: each kind given the other things that are known of a token.

A token has one word, so "given the other words" would mean nothing. Instead each slot, such as the
word before, gives a held-out log odds of each label, and a regression on the slots that a kind of
cue does not belong to gives the score that it is tested against.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from auction_core._fitting.findings.cues import Hypotheses, findings_of
from auction_core._model import cues
from auction_core._model.cues import Cues, Slot
from auction_core._model.findings import Findings
from auction_core._stats.cue_controls import calibration, held_out_log_odds
from auction_core._stats.cue_test import CueTests, Outcome, screened

_FOLDS = 10
_CALIBRATION_ROWS = 20_000
_BEFORE, _AFTER, _FAR = "shape before", "shape after", "words further off"
_CONTEXT = (cues.PREVIOUS, _BEFORE, cues.NEXT, _AFTER, _FAR)
_TOKEN = (cues.WORD, cues.SHAPE, cues.ENDING, cues.BEGINNING)
_GIVEN: dict[tuple[str, ...], list[tuple[str, ...]]] = {
    # A word must stand out both among the words of its shape and among all words.
    (cues.WORD,): [(cues.SHAPE, *_CONTEXT), _CONTEXT],
    (cues.SHAPE,): [_CONTEXT],
    (cues.ENDING, cues.BEGINNING): [(cues.SHAPE, *_CONTEXT)],
    (cues.PREVIOUS,): [(*_TOKEN, cues.NEXT, _AFTER, _FAR)],
    (cues.NEXT,): [(*_TOKEN, cues.PREVIOUS, _BEFORE, _FAR)],
    (cues.PHRASE,): [(*_TOKEN, *_CONTEXT)],
    (cues.RULE,): [(cues.WORD, cues.SHAPE, *_CONTEXT)],
}
"""For some kinds of cue, each set of slots that they are tested against."""
_COMPANY = {cues.WORD: (-1, 1), cues.PREVIOUS: (0, 1), cues.NEXT: (0, -1), cues.PHRASE: (0, -1)}
"""A score fits no one word exactly, so a cue is also tested given the words that go with it
at these offsets, as they are written."""
_ACROSS_WORDS = (cues.SHAPE, cues.ENDING)
"""These must hold over many different words, so each word counts once, and as a cluster."""


def confirm_tokens(
    tokens: Slot,
    shown: Slot,
    sequences: np.ndarray,
    documents: np.ndarray,
    classes: np.ndarray,
    labels: Sequence[Any],
    rules: Sequence[Cues],
    *,
    rate: float,
    seed: int,
) -> Findings:
    """`classes` has each token's place in `labels`, or `len(labels)` if it is outside them all.

    `shown` has the tokens that the model may keep.
    """
    slots, rng = (
        cues.slots_of_tokens(tokens, shown, sequences, cues.FEWEST_UNITS),
        np.random.default_rng(seed),
    )
    (words,), (shapes,) = slots[cues.WORD], slots[cues.SHAPE]
    found = {kind: [slot.cues(kind) for slot in own] for kind, own in slots.items()}
    found[cues.RULE] = list(rules)
    slots[_BEFORE], slots[_AFTER] = ([shapes.shifted(at, sequences)] for at in (-1, 1))
    slots[_FAR] = [words.shifted(at, sequences) for at in (-2, 2)]
    folds = (rng.permutation(documents.max() + 1) % _FOLDS)[documents]
    offers, types = [], tokens.mapped(str.lower).codes
    for kinds in _GIVEN:
        ways = [documents, types] if kinds[0] in _ACROSS_WORDS else [documents]
        if own := [each for kind in kinds for each in found[kind]]:
            offers.append((kinds, Hypotheses.of(own, ways), ways))
    by_word = 1 / np.bincount(types)[types]
    slots[cues.WORD] = [words, shown]
    common = np.bincount(shown.codes, minlength=len(shown.levels))[1:] >= cues.FEWEST_UNITS
    near = {at: shown.shifted(at, sequences).cues("").only(common).present for at in (-1, 0, 1)}
    company = {
        kind: sparse.hstack([near[at] for at in own], "csc") for kind, own in _COMPANY.items()
    }
    del slots[cues.PHRASE], found
    tests: list[list[CueTests]] = [[] for _ in offers]
    for k in range(len(labels)):
        controls = _Controls(slots, (classes == k).astype(float), folds, rng)
        for (kinds, offered, ways), own_tests in zip(offers, tests, strict=True):
            weights = by_word if kinds[0] in _ACROSS_WORDS else np.ones(len(classes))
            outcomes = [controls.outcome(given, weights, ways) for given in _GIVEN[kinds]]
            own_tests.append(_tested(offered, outcomes, len(labels), company.get(kinds[0])))
    tested = [(offered, own) for (_, offered, _), own in zip(offers, tests, strict=True)]
    return findings_of(tested, labels, "", rate)


class _Controls:
    """The held-out scores of one label, from any set of slots."""

    def __init__(
        self,
        slots: Mapping[str, Sequence[Slot]],
        y: np.ndarray,
        folds: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._y = y
        self._odds = {
            kind: [held_out_log_odds(slot.codes, y, folds) for slot in own]
            for kind, own in slots.items()
        }
        # The regressions are small, and need only a sample with the label's rows well in it.
        counts = np.bincount(y.astype(int), minlength=2)
        chances = np.minimum(_CALIBRATION_ROWS / 2 / np.maximum(counts, 1), 1)[y.astype(int)]
        self._rows = np.flatnonzero(rng.random(len(y)) < chances)
        self._inflation = 1 / chances[self._rows]

    def outcome(
        self, given: Sequence[str], weights: np.ndarray, ways: Sequence[np.ndarray]
    ) -> Outcome:
        columns, rows = (
            np.array([odds for kind in given for odds in self._odds[kind]]).T,
            self._rows,
        )
        drawn = self._inflation * weights[rows]
        fit = calibration(columns[rows], self._y[rows], drawn, logistic=True)
        return Outcome(self._y, weights, fit[0] + columns @ fit[1:].astype(np.float32), True, ways)


def _tested(offered: Hypotheses, outcomes: Sequence[Outcome], labels: int, others: Any) -> CueTests:
    """The tests against the first outcome, each no stronger than against any other."""
    own = np.zeros(offered.present.nnz)
    tests = offered.tested(own, outcomes[0], labels, others)
    for outcome in outcomes[1:]:
        other = screened(offered.present, own, outcome)[tests.cues] * np.sign(tests.z)
        tests = tests._replace(z=np.sign(tests.z) * other.clip(0, np.abs(tests.z)))
    return tests

"""From the tests of a text's cues to its list of findings."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse, special

from auction_core._model.cues import ENDING, FEWEST_UNITS, LIST, PHRASE, RULE, WORD, Cues, name_of
from auction_core._model.findings import Finding, Findings
from auction_core._stats.cue_test import CueTests, Outcome, screened, tested_cues
from auction_core._stats.discoveries import margin, q_values

IDEAS = (RULE, LIST)
"""The kinds that the user wrote, which are always tested."""
_AMPLE_UNITS = 50
_KIND_SHARES = {WORD: 10.0, RULE: 3.0}  # Any other kind has 1.
_REMEMBERED, _MOST_OF_A_KIND = 300, 10_000
_VAST = np.log(1000)  # a log odds ratio that only a cue with next to no exception gets
_SCREEN = 0.014  # the rough, one-sided p-value that a cue needs to be tested at all


@dataclass(frozen=True)
class Hypotheses:
    """The cues that are on offer, of any kinds, side by side."""

    kinds: np.ndarray
    texts: np.ndarray
    present: Any
    units: np.ndarray
    """The number of documents that each is in."""

    @classmethod
    def of(cls, found: Iterable[Cues], ways: Sequence[np.ndarray]) -> "Hypotheses":
        """The rules, and the other cues that are in enough clusters of each way."""
        kept, counts = [], []
        for cues in found:
            rows = np.diff(cues.present.indptr)
            fewest = max([FEWEST_UNITS, *np.sort(rows)[::-1][_MOST_OF_A_KIND:][:1] + 1])
            cues = cues.only((cues.kind in IDEAS) | (rows >= fewest))
            units = np.min([_units(cues.present, ids) for ids in ways], axis=0)
            enough = (cues.kind in IDEAS) | (units >= FEWEST_UNITS)
            kept.append(cues.only(enough))
            counts.append(units[enough])
        return cls(
            np.array([cues.kind for cues in kept for _ in cues.texts], object),
            np.array([text for cues in kept for text in cues.texts], object),
            sparse.hstack([cues.present for cues in kept], format="csc"),
            np.concatenate(counts),
        )

    @cached_property
    def remembered(self) -> np.ndarray:
        """The rules and the commonest words, of which `why` can tell even if they are not found."""
        words = np.where(self.kinds == WORD, self.units, 0)
        common = np.argsort(np.argsort(-words, kind="stable")) < _REMEMBERED
        return np.isin(self.kinds, IDEAS) | (common & (words > 0))

    def tested(
        self, own: np.ndarray, outcome: Outcome, labels: int, others: Any = None
    ) -> CueTests:
        """The tests for one of so many labels, of the cues that a screen lets through."""
        rough = np.abs(screened(self.present, own, outcome))
        screen = -special.ndtri(_SCREEN / np.sqrt(labels))
        # Among many labels, a remembered word is tested only for those that it leans towards.
        floor = np.where(self.remembered, min(screen, -special.ndtri(min(0.5, 1 / labels))), screen)
        cues = np.flatnonzero((rough >= floor) | np.isin(self.kinds, IDEAS))
        cues = cues[np.argsort(-rough[cues], kind="stable")]
        ranks = np.fromiter(map(_rank, self.kinds[cues], self.texts[cues]), int, len(cues))
        return tested_cues(self.present, own, cues, ranks, others, outcome)


def _rank(kind: str, text: str) -> int:
    """A word is tested given the rules, a phrase given both, and an ending given shorter ones."""
    return {RULE: 0, LIST: 0, WORD: 1, ENDING: len(text)}.get(kind, 2)


def _units(present: Any, ids: np.ndarray) -> np.ndarray:
    members = sparse.csr_array((np.ones(len(ids), np.float32), (ids, np.arange(len(ids)))))
    return np.diff((members @ present).tocsc().indptr)


def findings_of(
    tested: Sequence[tuple[Hypotheses, Sequence[CueTests]]],
    labels: Sequence[Any],
    target: str,
    rate: float,
) -> Findings:
    """Each Hypotheses comes with its tests for each of `labels`, which is [None] for a number.

    It is Benjamini and Hochberg's list with weights that owe nothing to the response. A finding
    must also be on the list of its own kind, so that many words cannot carry a useless rule in.
    """
    kinds = np.concatenate([offered.kinds for offered, _ in tested])
    texts = np.concatenate([offered.texts for offered, _ in tested])
    remembered = np.concatenate([offered.remembered for offered, _ in tested])
    weights = _weights(kinds, np.concatenate([offered.units for offered, _ in tested]))
    starts = np.cumsum([0, *(len(offered.kinds) for offered, _ in tested)])
    parts = [
        own._replace(cues=own.cues + start, twin_of=own.twin_of + start)
        for start, (_, tests) in zip(starts, tested, strict=False)
        for own in tests
    ]
    label_of = np.concatenate(
        [np.full(len(t.cues), at % len(labels)) for at, t in enumerate(parts)]
    )
    cues, z, effect, error, twin_of = map(np.concatenate, zip(*parts, strict=True))
    # Near copies count once, and any of them might have been the strongest.
    groups = twin_of * len(labels) + label_of
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    p_values = np.minimum(2 * special.ndtr(-np.abs(z)) * sizes[group_of], 1)
    weighted = np.where(twin_of == cues, p_values / weights[cues], np.inf)
    q = q_values(weighted, offered := len(kinds) * len(labels))
    for kind in set(kinds):
        own, share = kinds[cues] == kind, weights[kinds == kind].sum()
        q[own] = np.maximum(
            q[own], q_values(weighted[own], 1) * share * len(labels) / max(own.sum(), 1)
        )
    confirmed = q <= rate
    # Each interval misses as often as its test was allowed to err.
    levels = np.where(
        confirmed, np.minimum(weights[cues] * confirmed.sum() / max(offered, 1), 1), 1
    )
    reach = margin(1.0, rate * levels / np.where(confirmed, sizes[group_of], 1))

    def finding(at: int) -> Finding:
        twins = texts[cues[groups == groups[at]]] if sizes[group_of[at]] > 1 else [texts[cues[at]]]
        low, high = _interval(effect[at], z[at], error[at], reach[at])
        label = labels[label_of[at]]
        if label is not None and abs(effect[at]) > _VAST:
            low, high = _of_a_perfect_cue(low, high, abs(z[at]) / reach[at])
        sentence = _sentence(effect[at], low, high, label, target)
        others = ", ".join(f'"{text}"' for text in twins[1:])
        return Finding(
            name=name_of(kinds[cues[at]], twins[0]),
            columns=tuple(twins),
            kind=kinds[cues[at]],
            label=label,
            effect=effect[at],
            low=low,
            high=high,
            p_value=p_values[at],
            q_value=q[at],
            contrast="with it, against without",
            sentence=sentence + f"; it cannot be told apart from {others}" * bool(others),
        )

    order = np.lexsort((p_values, q))
    # Of a cue that was not confirmed, `why` gets the label for which it came nearest.
    rest = order[(remembered[cues] & (twin_of == cues) & ~np.isin(cues, cues[confirmed]))[order]]
    nearest = rest[np.sort(np.unique(cues[rest], return_index=True)[1])]
    return Findings(
        rate=rate,
        offered=len(kinds),
        unit="cue",
        confirmed=tuple(map(finding, order[confirmed[order]])),
        unconfirmed=tuple(map(finding, nearest)),
        notes=(_note(Counter(kinds)),) * bool(len(kinds)),
    )


def _weights(kinds: np.ndarray, units: np.ndarray) -> np.ndarray:
    """With a mean of 1. Each kind has its share, and a rare cue, which has little power, less."""
    weights = np.where(np.isin(kinds, IDEAS), 1.0, np.minimum(units / _AMPLE_UNITS, 1) ** 2)
    for kind in set(kinds):
        weights[kinds == kind] *= _KIND_SHARES.get(kind, 1.0) / weights[kinds == kind].sum()
    return weights * len(weights) / (weights.sum() or 1)


def _interval(effect: float, z: float, error: float, reach: float) -> tuple[float, float]:
    """The end nearer to zero follows the test, since Wald's fails for a nearly perfect cue."""
    near = abs(effect / z) if abs(z) > 1 else error
    below, above = (near, error) if effect > 0 else (error, near)
    return effect - reach * below, effect + reach * above


def _of_a_perfect_cue(low: float, high: float, clearance: float) -> tuple[float, float]:
    """Its estimate rests on the prior. The near end is what a count with no exception supports,
    from how many times its z is the least that would have passed."""
    most = 2 * float(np.log(max(clearance, 1)))
    return min(low, most), max(high, -most)


def _sentence(effect: float, low: float, high: float, label: Any, target: str) -> str:
    verb = "raises" if effect > 0 else "lowers"
    low, high = (low, high) if effect > 0 else (-high, -low)
    if label is None:
        return f"{verb} {target} by {abs(effect):.3g} ({low:.2g} to {high:.2g})"
    if abs(effect) > _VAST:
        return f"{verb} the odds of {label} by a factor of at least {_ratio(low)}"
    span = f"at least {_ratio(low)}" if high > _VAST else f"{_ratio(low)} to {_ratio(high)}"
    return f"{verb} the odds of {label} by a factor of {_ratio(abs(effect))} ({span})"


def _ratio(log: float) -> str:
    ratio = float(f"{np.exp(min(log, 30)):.2g}")
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}" if ratio >= 1 else f"{ratio:.2g}"


def _note(counts: Counter[str]) -> str:
    listed = ", ".join(f"{count:,} {kind}{'s' * (count != 1)}" for kind, count in counts.items())
    pairs = " A phrase is a pair of words." * (PHRASE in counts)
    return (
        f"The cues were {listed}.{pairs} Only rules are tested in under {FEWEST_UNITS} documents."
    )

"""Confirms which of a table's columns matter, each given all the others. docs/statistics.md has
the method. It takes nothing from the fitted model, so the same data gives the same findings
whatever predicts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from auction_core._api.family import Family
from auction_core._api.response import Response
from auction_core._distributed.rowwise import numbered
from auction_core._fitting.findings.adjustment import Adjuster, Adjustment
from auction_core._fitting.findings.effects import Effects
from auction_core._fitting.findings.evidence import Evidence, Tester
from auction_core._fitting.findings.expansions import Candidate
from auction_core._fitting.findings.groups import Group, finest, groups_of
from auction_core._fitting.findings.sums import Sums
from auction_core._fitting.findings.terms import Terms
from auction_core._fitting.findings.wording import Outcome
from auction_core._fitting.findings.working import Working
from auction_core._formats.tables.cells import as_text
from auction_core._model.findings import Finding, Findings
from auction_core._stats.discoveries import selected_level
from auction_core._stats.families.logistic import Binomial

_MOST_CLASSES, _FEWEST_IN_CLASS = 30, 5
_OTHERS = 3, 1_000  # the rows of other classes that one is held against: for each of its, or in all
_NAMED = 3


class Confirmation:
    def __init__(
        self, candidates: Sequence[Candidate], family: Family, response: Response, unseen: int = 0
    ) -> None:
        """`unseen` counts the columns that a screen left out altogether."""
        ways = {key: getattr(response, key) for key in ("clusters", "crossed", "entities")}
        numbers: Any = {key: numbered(ids) for key, ids in ways.items() if ids is not None}
        response = replace(response, **numbers)
        self._candidates, self._family, self._response = candidates, family, response
        self._unseen = unseen
        self._forced = [at for at, one in enumerate(candidates) if one.forced]
        self._offered = len(candidates) - len(self._forced) + unseen
        self._p_values: dict[Group, float] = {}
        self._evidence: dict[Group, list[Evidence]] = {}
        """For each tested group, what its members showed, the strongest first."""

    def findings(self, rate: float) -> Findings:
        if not self._candidates:
            return Findings(rate=rate, offered=self._offered)
        widest, forced = groups_of(self._candidates), list[Finding]()
        classes = self._classes()
        for label in classes:
            working = self._working(label, thinned=not self._forced)
            forced += self._estimate_forced(working, label, rate) if self._forced else []
            self._test(working, widest, label, rate, len(classes))
        listed, q_values = finest(widest, self._p_values, self._offered, rate)
        level = selected_level(rate, len(listed), self._offered)
        listed.sort(key=lambda group: (q_values[group], self._p_values[group]))
        confirmed = [
            self._confirmed(group, q_values[group], level, len(classes)) for group in listed
        ]
        return Findings(
            rate=rate,
            offered=self._offered,
            confirmed=tuple(confirmed),
            forced=tuple(forced),
            unconfirmed=tuple(self._unconfirmed(listed, q_values, rate, len(classes))),
        )

    def propensities(self) -> dict[str, np.ndarray]:
        """For each line of each forced column, what the other columns predict of it. A regression
        that has these beside the forced columns is adjusted as the findings are."""
        working, found = self._working(next(iter(self._classes()), None), thinned=False), {}
        for at, adjusted in self._adjusted_forced(working):
            aspect, name = adjusted.aspect, self._candidates[at].name
            for point, values in zip(aspect.points[1:], aspect.block - adjusted.new, strict=False):
                level = f" = {point}" * (aspect.ranks is None)
                found[f"propensity({name}{level})"] = values
        return found

    def _classes(self) -> list[int | None]:
        """A response with a score for each class is tested a class at a time, against the rest."""
        if self._family.width(self._response) == 1:
            return [None]
        counts = np.bincount(self._response.values)
        commonest = np.argsort(-counts, kind="stable")[:_MOST_CLASSES]
        return sorted(commonest[counts[commonest] >= _FEWEST_IN_CLASS].tolist())

    def _working(self, label: int | None, *, thinned: bool) -> Working:
        family, response = self._family, self._response
        rows: Any = slice(None)
        if label is not None:
            own = response.values == label
            family, response = Binomial(), replace(response, values=own.astype(int), labels=(0, 1))
            # Drawing by the response alone moves only the intercept of the log odds.
            share = max(_OTHERS[0] * own.sum(), _OTHERS[1]) / (~own).sum()
            if thinned and share < 1:
                rows = np.flatnonzero(own | (np.random.default_rng(label).random(len(own)) < share))
                response = response.take(rows)
        terms = Terms(self._candidates, rows)
        kept = terms.forced
        if self._forced and not self._unseen and 50 * terms.lines.sum() < len(response.values):
            kept = (
                terms.lines & ~terms.aside
            )  # An odds or hazard ratio depends on all that it is adjusted for.
        return Working(terms, family, response, np.flatnonzero(kept), self._unseen)

    def _adjusted_forced(self, working: Working) -> Iterator[tuple[int, Adjustment]]:
        """A forced column is asked for its interval, so a doubtful control is taken, not left."""
        adjuster = Adjuster(working, self._candidates, room=0.7, cost=0.2)
        for at in self._forced:
            for adjusted in adjuster.adjustments(at, [at]):
                if adjusted.aspect.aspect in ("", "year", "gaps"):
                    yield at, adjusted

    def _estimate_forced(self, working: Working, label: int | None, rate: float) -> list[Finding]:
        found = []
        for at, adjusted in self._adjusted_forced(working):
            name, aspect = self._candidates[at].name, adjusted.aspect
            shared = {"columns": (name,), "label": self._label(label), "forced": True}
            line = Sums(adjusted.new, adjusted.noise).estimate(0, aspect.lines)
            effects = Effects(
                Evidence(candidate=at, aspect=aspect, line=line), self._outcome(label), rate
            )
            found += [Finding(name=name + end, **shared, **own) for end, own in effects.as_forced()]
        return found

    def _test(
        self, working: Working, widest: Sequence[Group], label: int | None, rate: float, tries: int
    ) -> None:
        adjuster = Adjuster(working, self._candidates, room=0.08, cost=0.03)
        tester = Tester(adjuster, self._candidates, self._unseen)
        hopeful = np.array([one.hopeful for one in self._candidates])
        hopeful &= label is None or working.hopeful()
        waiting, settled = list(widest)[::-1], set[tuple[int, ...]]()
        while waiting:
            members = (group := waiting.pop()).members
            if group.rivals and members in settled:
                continue  # The narrower claim passes whatever the length of the list.
            found = [
                replace(tester.test(at, group.everyone), label=label)
                for at in members
                if hopeful[at]
            ]
            if not found:
                continue
            found.sort(key=lambda evidence: evidence.p_value)
            # Simes's rule, which charges near copies almost nothing for their number.
            least = min(e.p_value * len(members) / rank for rank, e in enumerate(found, 1))
            p_value = min(least * tries, 1.0)
            if p_value < self._p_values.get(group, 2):
                self._p_values[group], self._evidence[group] = p_value, found
            if not group.rivals and p_value * self._offered <= rate * group.weight:
                settled.add(members)
            if p_value <= rate * group.weight:
                waiting += group.children

    def _confirmed(self, group: Group, q_value: float, level: float, classes: int) -> Finding:
        best = self._evidence[group][0]
        members = [self._candidates[at] for at in dict.fromkeys([best.candidate, *group.everyone])]
        fields = Effects(best, self._outcome(best.label), level / classes).chosen()
        if best.product is None and best.partner and best.partner.p_value < level / classes / 5:
            fields["sentence"] += f"; it varies with {best.partner.name}"
        names = [one.name for one in members]
        if len(names) > 1:
            fields["sentence"] = f"as {names[0]}, {fields['sentence']}"
        if len(names) > _NAMED:
            names[_NAMED - 1 :] = [f"{len(names) - _NAMED + 1} others"]
        return Finding(
            name=" or ".join(names),
            **_subjects(members),
            label=self._label(best.label),
            p_value=self._p_values[group],
            q_value=q_value,
            **fields,
        )

    def _unconfirmed(
        self, listed: Sequence[Group], q_values: dict[Group, float], rate: float, classes: int
    ) -> Iterator[Finding]:
        """Each other candidate, from the narrowest group in which it was tested."""
        seen = {at for group in listed for at in group.everyone}
        for group in sorted(q_values, key=lambda group: len(group.everyone)):
            for evidence in self._evidence[group]:
                if evidence.candidate in seen:
                    continue
                seen.add(evidence.candidate)
                one = self._candidates[evidence.candidate]
                fields = Effects(evidence, self._outcome(evidence.label), rate / classes).plain()
                yield Finding(
                    name=one.name,
                    **_subjects([one]),
                    label=self._label(evidence.label),
                    p_value=min(evidence.p_value * classes, 1),
                    q_value=q_values[group] if q_values[group] > rate else None,
                    **fields,
                )

    def _label(self, label: int | None) -> Any:
        return None if label is None else self._response.labels[label]

    def _outcome(self, label: int | None) -> Outcome:
        family, labels = self._family if label is None else Binomial(), self._response.labels
        text = as_text(labels[-1 if label is None else label]) if labels else ""
        return Outcome(family._changes, self._response.name, text, family._in_logs)


def _subjects(members: Sequence[Candidate]) -> dict[str, Any]:
    columns = tuple(dict.fromkeys(name for one in members for name in one.columns))
    rules = tuple(one.name for one in members if one.inputs is not None)
    return {"columns": columns, "rules": rules, "kind": "rule" * bool(rules)}

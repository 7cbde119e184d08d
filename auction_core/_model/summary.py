"""A model in words: as data for `show --json`, and as text for people."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from auction_core._api.feature import FROM_FIT, FROM_RESPONSE, Feature, columns_used
from auction_core._api.term import REMAINDER, Term
from auction_core._formats.problems import counted
from auction_core._ledger import FAULT, INTERRUPTED, NO_MEMORY
from auction_core._model.record import Record
from auction_core._recipes.shapes import Grid

_MARKS = {FROM_FIT: "fit", FROM_RESPONSE: "response"}


def describe(record: Record) -> dict[str, Any]:
    return {
        "task": record.config["task"],
        "family": record.family.kind,
        "labels": list(record.labels),
        "alpha": record.config["auction"]["alpha"],
        "test": record.config["auction"]["test"],
        "rounds": len(record.ledger),
        "stopped": record.stopped,
        "stopped_early": record.stopped in (INTERRUPTED, NO_MEMORY, FAULT),
        "dependence": record.dependence,
        "findings": [own.row() for own in record.findings.listed] if record.findings else None,
        "rules": record.rules.rows(record.findings) if record.rules else [],
        "experts": record.ledger.by_expert(),
        "terms": [
            {
                "name": term.feature.name,
                "columns": term.feature.width,
                "expert": term.expert,
                "round": term.round,
                "p_value": term.p_value if _was_tested_whole(term, record) else None,
                "built_from": "response"
                if term.learner
                else _MARKS.get(term.feature._origin, "data"),
                "learner": term.learner,
                "pooled": term.pooled,
                "effect": _span(term.feature, weights) or _effect(weights, record.labels),
            }
            for term, weights in zip(record.terms, record.weights, strict=True)
        ],
        "background_columns": sum(feature.width for feature, _ in record.background),
        "untested": untested(record),
        "plugins": record.plugins,
        "stability": _stability(record),
    }


def _was_tested_whole(term: Term, record: Record) -> bool:
    """A pool's p-value says nothing of one of the pieces that the final fit split it into."""
    if term.round is None or not term.learner:
        return True
    return term.feature.name in record.ledger.candidates[term.round - 1 : term.round]


def _stability(record: Record) -> dict[str, Any] | None:
    """Each column that the model or any of the runs used, the most used first."""
    if (found := record.stability) is None:
        return None
    own = columns_used(term.feature for term in record.terms if not term.is_dense)
    counts = dict.fromkeys(own, 0) | found.counts
    columns = [
        {"name": name, "runs": count, "share": count / found.runs, "in_model": name in own}
        for name, count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    ]
    return {"runs": found.runs, "unit": found.unit, "columns": columns}


def stability_lines(stability: dict[str, Any] | None) -> list[str]:
    if stability is None:
        return []
    heading = "Stability: use in {runs} more auctions, each on half of the {unit}".format_map(
        stability
    )
    cells = [
        [str(c["runs"]), f"{c['share']:.0%}", "yes" if c["in_model"] else "no", c["name"]]
        for c in stability["columns"]
    ]
    return ["", heading, *aligned(["runs", "share", "in model", "column"], cells, ">><<")]


def untested(record: Record) -> int:
    """The columns that no won round covers, aside from the intercept and a tagger's transitions."""
    locked = [term.pooled or term.feature.width for term in record.terms if term.expert is None]
    return sum(locked) + sum(feature.width for feature, _ in record.background)


def _span(feature: Feature, weights: np.ndarray) -> str:
    """The least and the most that a curve, a surface or a factor's levels add."""
    if not isinstance(grid := feature.transform, Grid):
        return ""
    heights = grid.values[0] @ weights
    return f"{heights.min():+.3g} to {heights.max():+.3g}"


def _effect(weights: np.ndarray, labels: Sequence[Any]) -> str:
    """A single column's coefficient; among many classes, the largest one and its class."""
    if len(weights) > 1:
        return ""
    if weights.size == 1:
        return f"{weights[0, 0]:+.4g}"
    centred = weights[0] - np.median(weights[0]) * (np.count_nonzero(weights) > 1)
    top = int(np.abs(centred).argmax())
    return f"{centred[top]:+.3g} {labels[top]}"


def accepted_in(terms: int, rounds: int) -> str:
    return f"{counted(terms, 'term')} accepted in {counted(rounds, 'round')}"


def as_text(description: dict[str, Any]) -> str:
    terms = description["terms"]
    accepted = sum(term["expert"] is not None for term in terms)
    won = sum(expert["accepted"] for expert in description["experts"])
    early = " early" if description["stopped_early"] else ""
    lines = [
        f"{description['task']} model, {description['family']} family",
        f"{accepted_in(won, description['rounds'])} at alpha "
        f"{description['alpha']:g}; stopped{early}: {description['stopped']}",
    ]
    if imported := bool(accepted and not description["rounds"]):
        lines[1] = "The record of its auction stayed with the model that was exported."
    if found := description["dependence"]:
        lines.append(printable(f"{found[0].upper()}{found[1:]}."))
    if accepted != won and not imported:
        lines.append(f"The final fit pruned, merged or split them: {counted(accepted, 'term')}.")
    if description["test"] != "robust":
        lines.append(f"The {description['test']} test was used, so nothing is promised.")
    if description["untested"] and not accepted and description["rounds"]:
        lines.append("No candidate passed its test, so the whole model is untested.")
    remainders = [term for term in terms if term["learner"] == REMAINDER]
    for term in remainders:
        size = counted(term["pooled"] or term["columns"], "column")
        lines.append(f"Remainder: a shrunken sum of {size}, not tested and with no promise")
    if locked := len(terms) - accepted - len(remainders):
        lines.append(f"Locked: {counted(locked, 'term')}, not tested and with no promise")
    if columns := description["background_columns"]:
        lines.append(f"Background: {columns:,} penalised columns, not tested and with no promise")
    experts = [
        [
            e["name"],
            f"{e['rounds']:,}",
            f"{e['accepted']:,}",
            f"{e['spent']:.3g}",
            f"{e['wealth']:.3g}",
        ]
        for e in description["experts"]
    ]
    if not imported:
        lines += [
            "",
            *aligned(["expert", "rounds", "accepted", "spent", "wealth"], experts, "<>>>>"),
        ]
    if not terms:
        return "\n".join([*lines, "", "No candidate passed its test, so there are no terms."])
    header = ["round", "expert", "effect", "term"]
    lines += ["", "The terms predict. One may be a proxy, so read what matters from the findings."]
    lines += aligned(header, [_term_row(term) for term in terms], "><<<")
    if any(map(_is_approximate, terms)):
        lines.append("* built from the fit or the response, so its test is approximate")
    return "\n".join(lines)


def _is_approximate(term: dict[str, Any]) -> bool:
    return term["expert"] is not None and term["built_from"] != "data" and not term["learner"]


def _term_row(term: dict[str, Any]) -> list[str]:
    name = term["name"] + " *" * _is_approximate(term)
    effect = term["effect"] or f"({term['columns']} columns)"
    if term["learner"] and term["learner"] != "shapes":
        effect = f"({term['pooled'] or term['columns']:,} pooled)"
    if term["expert"] is None:
        return ["", "(untested)" if term["learner"] == REMAINDER else "(locked)", effect, name]
    return [str(term["round"]), term["expert"], effect, name]


def aligned(header: Sequence[str], rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """A plain table. `sides` has a `<` or a `>` for each column."""
    table = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(sides, widths, strict=True)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in table]


def printable(text: str) -> str:
    """Words come from users' files, and must not reach a terminal as control codes."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)

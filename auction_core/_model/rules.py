"""What became of each rule of a fit."""

from typing import Any

from auction_core._model.findings import Findings
from auction_core._model.parts import Part

FIELDS = ("name", "fires", "verdict", "p_value", "finding", "loss_change")
ACCEPTED, POOLED, REFUSED = "accepted", "accepted in a pool", "refused"
PRUNED, REDUNDANT, CONSTANT = "accepted, then pruned", "redundant", "constant"
SILENT, HARD, UNHEARD = "never fires", "hard, untested", "not offered"


class RuleOutcome(Part):
    name: str
    fires: int
    verdict: str
    p_value: float | None = None
    """Of its last test by itself, if that was worked out."""
    loss_change: float | None = None
    """The held-out loss with the rule over that without it, less 1."""
    parts: tuple[str, ...] = ()
    """The names of its columns, if it has several. Any of them may be a finding."""


class RuleOutcomes(Part):
    unit: str
    """What `fires` counts, in the plural."""
    outcomes: tuple[RuleOutcome, ...]

    def rows(self, findings: Findings | None) -> list[dict[str, Any]]:
        """As plain data for JSON. `finding` is None if the fit confirmed nothing either way."""
        confirmed = _names(findings) if findings else set()
        rows = [
            dict(own)
            | {"finding": not confirmed.isdisjoint([own.name, *own.parts]) if findings else None}
            for own in self.outcomes
        ]
        return [{key: row[key] for key in FIELDS} for row in rows]


def _names(findings: Findings) -> set[str]:
    """Those that may be a rule's. A word can have its name, and near copies share a finding."""
    return {name for own in findings.confirmed if own.kind == "rule" for name in own.subjects}

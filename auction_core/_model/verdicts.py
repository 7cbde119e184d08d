"""What the findings say of one column, word or rule."""

from typing import NamedTuple

from auction_core._formats.problems import quote_all
from auction_core._model.findings import Finding, Findings
from auction_core._model.findings_text import p_text

CONFIRMED, GROUPED, FORCED = "confirmed", "cannot be told apart", "forced"
UNCONFIRMED = "not shown to matter"


class Verdict(NamedTuple):
    word: str
    sentences: list[str]


def is_named(found: Findings, name: str) -> bool:
    return bool(_about((*found.listed, *found.unconfirmed), name))


def verdict_on(found: Findings, name: str) -> Verdict:
    if own := _about(found.forced, name):
        start = "was forced. Given all the other columns:"
        return Verdict(FORCED, [f"{f.name} {start} {f.sentence} (p = {_p(f)})." for f in own])
    if own := _about(found.confirmed, name):
        alone = any(len(finding.subjects) == 1 for finding in own)
        return Verdict(CONFIRMED if alone else GROUPED, [_confirmed(f, name) for f in own])
    if own := _about(found.unconfirmed, name):
        interval = (
            f"That is a {1 - found.rate:.0%} interval, with no allowance for the other tests."
        )
        sentences = [f"{_called(f, name)} was {UNCONFIRMED}: {f.sentence}." for f in own]
        return Verdict(UNCONFIRMED, [*sentences, interval])
    cause = "It was too rare to test, or a first look showed nothing."
    return Verdict(UNCONFIRMED, [f"{name} was {UNCONFIRMED}. {cause}"])


def _about(findings: tuple[Finding, ...], name: str) -> list[Finding]:
    """A text's words are kept in lower case."""
    for spelling in (name, name.lower()):
        if own := [f for f in findings if spelling in (f.name, *f.subjects)]:
            return own
    return []


def _confirmed(finding: Finding, name: str) -> str:
    evidence = f"{finding.sentence} (q = {p_text(finding.q_value or 0.0)})."
    if len(finding.subjects) == 1:
        return f"{_called(finding, name)} is {CONFIRMED}, given all the others: {evidence}"
    others = quote_all(own for own in finding.subjects if own not in (name, name.lower()))
    return f"{name} {GROUPED} from {others}. At least one of them matters: {evidence}"


def _called(finding: Finding, name: str) -> str:
    return finding.name if len(finding.subjects) == 1 else name


def _p(finding: Finding) -> str:
    return p_text(finding.p_value)

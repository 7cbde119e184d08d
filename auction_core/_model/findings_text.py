"""Findings in words, for the terminal."""

from auction_core._formats.problems import counted
from auction_core._model.findings import Finding, Findings
from auction_core._model.summary import aligned, printable

ABSENT = (
    "This model holds no findings: an earlier release fitted it, its task has none, its fit was "
    "cut short, or auction.confirm was off. Fit it again to confirm what matters."
)
CHANGED = (
    "This model holds no findings, since it was imported or refitted, and nothing was tested "
    "then. The model that `auction fit` made has them, for its own data."
)


def heading(found: Findings) -> str:
    offered = counted(found.offered, found.unit)
    if not found.confirmed:
        return f"No findings: none of {offered} was shown to matter, given all the others."
    return (
        f"{counted(len(found.confirmed), 'finding')} among {offered}, each given all the others, "
        f"at a false-discovery rate of {found.rate:g}"
    )


def as_lines(found: Findings, most: int | None = None) -> list[str]:
    """The forced columns, and then at most `most` findings for each label."""
    lines = []
    if found.forced:
        cells = [[p_text(f.p_value), f.name, f.sentence] for f in found.forced]
        lines += [f"Forced, with {1 - found.rate:.0%} intervals, each given all other columns:"]
        lines += [*aligned(["p-value", "column", "effect"], cells, "><<"), ""]
    lines.append(heading(found) + ":" * bool(found.confirmed))
    if shown := strongest(found, most):
        cells = [[p_text(f.q_value or 0.0), f.name, _with_example(f)] for f in shown]
        lines += aligned(["q-value", found.unit, "effect"], cells, "><<")
    if left := len(found.confirmed) - len(shown):
        lines.append(f"... and {left:,} more, which `auction findings` lists.")
    return [*lines, *map(printable, found.notes)]


def strongest(found: Findings, most: int | None) -> list[Finding]:
    """At most `most` findings, shared evenly among the labels, in their own order."""
    if most is None:
        return list(found.confirmed)
    seen: dict[str, int] = {}
    ranks = []
    for finding in found.confirmed:
        key = str(finding.label)
        ranks.append(seen.setdefault(key, 0))
        seen[key] += 1
    kept = sorted(range(len(ranks)), key=ranks.__getitem__)[:most]
    return [found.confirmed[at] for at in sorted(kept)]


def p_text(value: float) -> str:
    return f"{value:.2g}" if value >= 1e-3 else f"{value:.0e}" if value > 1e-300 else "< 1e-300"


def _with_example(finding: Finding) -> str:
    return finding.sentence + (f', as in "{finding.example}"' if finding.example else "")

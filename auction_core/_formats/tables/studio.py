"""Which of Label Studio's annotations count, and the classes that they chose."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from auction_core._formats.jsonlines import parse_json

ANNOTATION = "annotation_id"
"""In the CSV and JSON-MIN exports, it is empty for a task that nobody annotated."""
BOOKKEEPING = (ANNOTATION, "annotator", "created_at", "id", "lead_time", "updated_at")


def finished(annotations: Any) -> list[dict[str, Any]]:
    """Those that were not cancelled. The one to trust is last: the ground truth, or the latest."""
    given = annotations if isinstance(annotations, list) else ()
    done = [
        a for a in given if isinstance(a, dict) and not (a.get("was_cancelled") or a.get("skipped"))
    ]
    return sorted(done, key=_trust)


def counting(rows: Sequence[Mapping[str, Any]]) -> list[bool]:
    """For each row of a flat export, whether it is the annotation to trust of its task."""
    best: dict[Any, int] = {}
    for at in sorted(range(len(rows)), key=lambda at: _trust(rows[at])):
        if _is_given(rows[at].get(ANNOTATION)):
            task = rows[at].get("id")
            best[str(task) if _is_given(task) else at] = at
    chosen = set(best.values())
    return [at in chosen for at in range(len(rows))]


def _trust(annotation: Mapping[str, Any]) -> tuple[bool, str]:
    return annotation.get("ground_truth") is True, str(annotation.get("updated_at"))


def _is_given(cell: Any) -> bool:
    return cell not in (None, "") and cell == cell


def choices_in(cell: Any) -> Any:
    """The list in `{"choices": [...]}`, which a CSV holds as JSON. Any other cell is kept."""
    value = cell
    if isinstance(cell, str) and cell.startswith("{"):
        with suppress(ValueError):
            value = parse_json(cell)
    match value:
        case {"choices": list(choices)}:
            return choices
    return cell

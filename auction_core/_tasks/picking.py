"""Picks the texts most worth labelling next, and writes them for an annotation tool."""

import heapq
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from auction_core._formats.jsonlines import to_line
from auction_core._formats.opening import PathLike, format_suffix
from auction_core._formats.output import atomic_write
from auction_core._formats.text.alignment import utf16_offsets
from auction_core._formats.text.records import UNIT_KEY

_SHORTLIST = 50_000
_REPEAT = 0.3  # what is left of a doubt each time that a picked text shares it


@dataclass(frozen=True, kw_only=True)
class Prospect:
    """A text that could be labelled. It is worth the sum of its doubts over its cost."""

    text: str
    label: list[Any]
    """The model's guess: [start, end, label] for each entity, or the label of the whole."""
    doubts: Mapping[Any, float]
    """How unsure the model is, by what it is unsure of. One picked text lessens a doubt for all."""
    cost: float
    record: Mapping[str, Any]
    """The text's source, whose `id` is kept."""


def pick(prospects: Iterable[Prospect], count: int) -> list[dict[str, Any]]:
    """doccano's records for the best `count` distinct texts, the best first."""
    left: dict[Hashable, float] = {}

    def worth(prospect: Prospect) -> float:
        return sum(left.get(key, 1) * d for key, d in prospect.doubts.items()) / prospect.cost

    ranked = ((-worth(prospect), index, prospect) for index, prospect in _distinct(prospects))
    heap, picked = heapq.nsmallest(max(_SHORTLIST, count), ranked), list[dict[str, Any]]()
    while heap and len(picked) < count:
        # A text's worth only falls, so one that is still on top once updated is the best.
        stale, index, prospect = heapq.heappop(heap)
        if (fresh := -worth(prospect)) > stale:
            heapq.heappush(heap, (fresh, index, prospect))
            continue
        left.update({key: left.get(key, 1) * _REPEAT for key in prospect.doubts})
        own = {"id": prospect.record["id"]} if "id" in prospect.record else {}
        picked.append({"text": prospect.text, "label": prospect.label, "index": index, **own})
    return picked


def _distinct(prospects: Iterable[Prospect]) -> Iterator[tuple[int, Prospect]]:
    seen = {hash("")}
    for index, prospect in enumerate(prospects):
        if (key := hash(prospect.text.strip())) not in seen:
            seen.add(key)
            yield index, prospect


def write_picked(records: list[dict[str, Any]], path: PathLike) -> None:
    """Label Studio's tasks if the name ends in `.json`, and otherwise doccano's JSON Lines."""
    if format_suffix(path) == ".json":
        text = "[\n" + ",\n".join(to_line(_as_task(r)).rstrip("\n") for r in records) + "\n]\n"
    else:
        text = "".join(to_line(_for_doccano(record)) for record in records)
    with atomic_write(path) as out:
        out.write(text.encode(errors="replace"))


def _for_doccano(record: dict[str, Any]) -> dict[str, Any]:
    """It counts UTF-16 units. It also exports a record's other keys, so the unit comes back."""
    units = utf16_offsets(text := record["text"])
    if units[-1] == len(text) or any(isinstance(guess, str) for guess in record["label"]):
        return record
    spans = [
        [units[g[0]], units[g[1]], g[2]] if isinstance(g, list) else g for g in record["label"]
    ]
    return record | {"label": spans, UNIT_KEY: "utf16"}


def _as_task(record: dict[str, Any]) -> dict[str, Any]:
    results = []
    for guess in record["label"]:
        kind, value = "choices", dict[str, Any](choices=[guess])
        if isinstance(guess, list):
            start, end, label = guess
            words = record["text"][start:end]
            kind, value = "labels", {"start": start, "end": end, "text": words, "labels": [label]}
        results.append({"from_name": "label", "to_name": "text", "type": kind, "value": value})
    data = {key: value for key, value in record.items() if key != "label"}
    return {"data": data, "predictions": [{"model_version": "auction", "result": results}]}

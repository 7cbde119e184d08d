"""Finds an example of each finding in the user's data. A model file keeps no passage of its own."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from auction_core._api.feature import Feature, in_order
from auction_core._arrays import as_block, dense
from auction_core._model.cues import LIST, NEXT, PHRASE, PREVIOUS, RULE, Slot, slots_of_tokens
from auction_core._model.findings import Finding, Findings
from auction_core._model.record import Record

_REACH = 6  # tokens on either side


class Passages:
    """Lists of tokens with the model's view of them. A row is a token, or else a whole list."""

    def __init__(
        self,
        texts: Sequence[Sequence[str]],
        predicted: Callable[[Any], np.ndarray],
        values: Callable[[Feature], Any],
        *,
        by_token: bool,
        marks: np.ndarray | None = None,
    ) -> None:
        """`predicted` gives each row's chance of a label, and `values` those of a Feature."""
        lengths = np.fromiter(map(len, texts), int, len(texts))
        self._tokens, self._edges = list(chain.from_iterable(texts)), np.cumsum([0, *lengths])
        self._sequences = np.repeat(np.arange(len(texts)), lengths)
        self._rows = np.arange(len(self._tokens)) if by_token else self._sequences
        self._predicted, self._values = predicted, values
        self._slots = slots_of_tokens(tokens := Slot.of(self._tokens), tokens, self._sequences, 1)
        self._marked = None if marks is None else self._edges[:-1] + marks.astype(int)

    def illustrated(self, found: Findings, record: Record) -> Findings:
        steps = {step.name: step for step in in_order(record.features) if step.inputs}
        shown = (
            own.model_copy(update={"example": self._example(own, self._places(own, steps))})
            for own in found.confirmed
        )
        return found.model_copy(update={"confirmed": tuple(shown)})

    def _places(self, finding: Finding, steps: dict[str, Feature]) -> np.ndarray:
        """The tokens that have the cue. A rule can be sought only if the model holds it."""
        text, places = finding.columns[0], [np.zeros(0, int)]
        if finding.kind in (RULE, LIST):
            if text in steps:
                fires = as_block(dense(self._values(steps[text])))[:, 0] > 0.5
                places.append(np.flatnonzero(fires[self._rows]))
        else:
            slots = [slot for slot in self._slots[finding.kind] if text in slot.levels]
            places += [np.flatnonzero(slot.codes == slot.levels.index(text)) for slot in slots]
        if self._marked is not None and finding.kind in (PREVIOUS, NEXT):
            return np.intersect1d(np.concatenate(places), self._marked)
        return np.concatenate(places)

    def _example(self, finding: Finding, places: np.ndarray) -> str | None:
        """The place at which the model agrees most with the finding, with the words around it."""
        if not len(places):
            return None
        agreement = self._predicted(finding.label)[self._rows[places]] * (finding.effect or 0)
        at = int(places[np.argmax(agreement)])
        first, stop = self._edges[self._sequences[at] :][:2].tolist()
        start, end = max(first, at - _REACH), min(stop, at + _REACH + 1)
        words = self._tokens[start:end]
        if finding.kind not in (RULE, LIST) or len(self._rows) == self._rows[-1] + 1:
            opening = at - start - (finding.kind == PHRASE)
            words[opening] = "[" + words[opening]
            words[at - start] += "]"
        return " ".join(["..."] * (start > first) + words + ["..."] * (end < stop))

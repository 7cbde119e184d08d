"""Works out all that a tagger knows of a word before it looks at the word's neighbours."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from auction_core._api.feature import Feature
from auction_core._kernels import matrices
from auction_core._kernels import words as kernels
from auction_core._model.tokens.sums import Share, is_flag, spread
from auction_core._model.tokens.word_steps import (
    Held,
    affix_step,
    array_maker,
    as_list,
    on_arrays,
    step_for,
)

Slot = Mapping[Feature | None, list[Share]]


class WordProgram:
    """A word's row has `width` scores for each of `slots`. Nothing changes once this is made.

    The row also has a number for each of `numbered`, for the loops that look several words up
    together. It is the Feature's value, or if the Feature is named, a row that has the same value.
    """

    def __init__(
        self,
        word: Feature,
        slots: Sequence[Slot],
        numbered: Sequence[tuple[Feature, bool]],
        width: int,
    ) -> None:
        self._word, self.flagged, self.width = word, False, len(slots) * width
        self._held = [Held.TEXT, Held.FLAG]
        self._places: dict[Feature, int] = {word: 0}
        self._arrays: dict[int, int] = {}
        self._steps: list[tuple[Callable[..., Any], list[int]]] = []
        by_block: dict[Feature | None, list[Share]] = defaultdict(list)
        for at, slot in enumerate(slots):
            for block, shares in slot.items():
                by_block[block] += [Share(at * width + column, own) for column, own in shares]
        constant = spread(by_block.pop(None, ()), 1, self.width)
        products, lookups = [], []
        for block, shares in by_block.items():
            assert block is not None
            if self._held[place := self._place(block)] == Held.COLUMN:
                lookups += [kernels.Lookup(place, column, own) for column, own in shares]
            else:
                weights = matrices.Matrix(spread(shares, block.width, self.width))
                products.append((self._array(block), weights))
        numbers = [(self._list(feature), named) for feature, named in numbered]
        self.steps = kernels.WordSteps(self._steps, constant, products, lookups, numbers)

    def _place(self, feature: Feature) -> int:
        """Where the Feature is among the values, once the steps that it needs have been added."""
        if is_flag(feature, self._word):
            self.flagged = True
            return 1
        if feature not in self._places:
            self._places[feature] = self._add(*self._step(feature))
        return self._places[feature]

    def _step(self, feature: Feature) -> tuple[list[int], Callable[..., Any], Held]:
        if (affixes := affix_step(feature)) and self._held[
            at := self._place(affixes[0])
        ] is Held.TEXT:
            return [at], affixes[1], Held.COLUMN
        inputs = list(map(self._place, feature.inputs))
        if found := step_for(feature, [self._held[at] for at in inputs]):
            return inputs, *found
        return list(map(self._array, feature.inputs)), partial(on_arrays, feature), Held.ANY

    def _array(self, feature: Feature) -> int:
        if (held := self._held[place := self._place(feature)]) is Held.ANY:
            return place
        if place not in self._arrays:
            self._arrays[place] = self._add([place], array_maker(held, feature.width), Held.ANY)
        return self._arrays[place]

    def _list(self, feature: Feature) -> int:
        if self._held[place := self._place(feature)] is not Held.ANY:
            return place
        return self._add([place], as_list, Held.NUMBER)

    def _add(self, inputs: list[int], step: Callable[..., Any], held: Held) -> int:
        self._steps.append((step, inputs))
        self._held.append(held)
        return len(self._held) - 1

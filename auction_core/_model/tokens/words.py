"""Works out all that a tagger knows of a word before it looks at the word's neighbours."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from auction_core._api.feature import Feature
from auction_core._arrays import dense, is_sparse
from auction_core._kernels import tokens as kernels
from auction_core._model.tokens.sums import Share, is_flag, spread
from auction_core._model.tokens.word_steps import Held, as_array, singles, step_for

Slot = Mapping[Feature | None, list[Share]]


class WordProgram:
    """A word's row has `width` scores for each of `slots`. Nothing changes once this is made.

    The values of `numbered` are also given, for the loops that look several words up together.
    """

    def __init__(
        self, word: Feature, slots: Sequence[Slot], numbered: Sequence[Feature], width: int
    ) -> None:
        self._word, self.flagged, self.width = word, False, len(slots) * width
        self._held = [Held.TEXT, Held.FLAG]
        self._places: dict[Feature, int] = {word: 0}
        self._steps: list[tuple[Callable[..., Any], list[int]]] = []
        by_block: dict[Feature | None, list[Share]] = defaultdict(list)
        for at, slot in enumerate(slots):
            for block, shares in slot.items():
                by_block[block] += [Share(at * width + column, own) for column, own in shares]
        self._constant = spread(by_block.pop(None, ()), 1, self.width)
        self._products: list[tuple[Feature, int, Weights]] = []
        self._lookups: list[kernels.Lookup] = []
        for block, shares in by_block.items():
            assert block is not None
            if self._held[place := self._place(block)] == Held.COLUMN:
                self._lookups += [kernels.Lookup(place, column, own) for column, own in shares]
            else:
                weights = Weights(spread(shares, block.width, self.width))
                self._products.append((block, place, weights))
        self._numbered = list(map(self._place, numbered))

    def run(self, words: list[str], flags: list[bool], rows: np.ndarray) -> list[list[Any]]:
        """Fill `rows`, and return the values of `numbered`. `is_flag` explains `flags`."""
        values: list[Any] = [words, flags]
        value_at = values.__getitem__
        for step, inputs in self._steps:
            values.append(step(*map(value_at, inputs)))
        rows[:] = self._constant
        for block, place, weights in self._products:
            weights.add_product(rows, as_array(values[place], self._held[place], block))
        kernels.add_lookups(rows, self._lookups, values)
        found = map(value_at, self._numbered)
        return [value if type(value) is list else dense(value).tolist() for value in found]

    def _place(self, feature: Feature) -> int:
        """Where the Feature is among the values, once the steps that it needs have been added."""
        if is_flag(feature, self._word):
            self.flagged = True
            return 1
        if feature not in self._places:
            inputs = list(map(self._place, feature.inputs))
            step, held = step_for(feature, [self._held[at] for at in inputs])
            self._steps.append((step, inputs))
            self._places[feature] = len(self._held)
            self._held.append(held)
        return self._places[feature]


class Weights:
    """The weights of a block that may turn out dense or sparse."""

    def __init__(self, weights: np.ndarray) -> None:
        self._weights, self._matrix = weights, kernels.Matrix(weights)

    def add_product(self, total: np.ndarray, block: Any) -> None:
        """total += block @ weights"""
        if is_sparse(block):
            total += block @ self._weights
        else:
            self._matrix.add_product(total, singles(block))

"""Works out all that a tagger knows of a word before it looks at the word's neighbours."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from auction_core._api.feature import Feature
from auction_core._arrays import dense, is_sparse
from auction_core._model.tokens import word_loops
from auction_core._model.tokens.sums import Share, is_flag, spread
from auction_core._model.tokens.word_steps import Held, as_array, singles, step_for
from auction_core._runtime.native import compiled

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
        self._indicators: list[int] = []
        self._products, self._weights, pieces = [], [], []
        for block, shares in by_block.items():
            assert block is not None
            if self._held[place := self._place(block)] != Held.COLUMN:
                self._products.append((block, place, spread(shares, block.width, self.width)))
                continue
            for column, weights in shares:
                self._weights.append(own := np.ascontiguousarray(weights, np.float32))
                pieces.append((own.ctypes.data, *own.shape, len(self._indicators), column))
            self._indicators.append(place)
        self._pieces = np.array(pieces, np.int64)  # These point into `_weights`.
        self._numbered = list(map(self._place, numbered))

    def run(self, words: list[str], flags: list[bool], rows: np.ndarray) -> list[list[Any]]:
        """Fill `rows`, and return the values of `numbered`. `is_flag` explains `flags`."""
        values: list[Any] = [words, flags]
        value_at = values.__getitem__
        for step, inputs in self._steps:
            values.append(step(*map(value_at, inputs)))
        rows[:] = self._constant
        for block, place, weights in self._products:
            held, value = self._held[place], values[place]
            add_product(
                rows, value if held is Held.BLOCK else as_array(value, held, block), weights
            )
        if self._indicators:
            picks = np.array(list(map(value_at, self._indicators)), np.int64)
            compiled(word_loops.add_rows)(rows, picks, self._pieces)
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


def add_product(total: np.ndarray, block: Any, weights: np.ndarray) -> None:
    """`total += block @ weights`, for a dense or a sparse block, and weights from `spread`."""
    if is_sparse(block):
        total += block @ weights
    else:
        block = singles(block, len(total), len(weights))
        compiled(word_loops.product_of)(total, block, weights, total)

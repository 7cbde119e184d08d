"""Transforms of how words are spelt."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import StringConstraints

from auction_core._api.feature import Feature, Transform
from auction_core._kernels import forms

FormName = Annotated[str, StringConstraints(pattern=r"^(exact|lower|shape|(prefix|suffix)[1-9])$")]
_AFFIXES = {f"prefix{n}": n for n in range(1, 10)} | {f"suffix{n}": -n for n in range(1, 10)}
_WHOLE_WORDS: dict[str, Callable[[list[str]], list[str]]] = {
    "exact": list,
    "lower": forms.lowered,
    "shape": forms.shapes,
}


class Form(Transform):
    """A word in lower case, its first or last letters, or its shape.

    A shape shortens runs of one class of character to two: "McDonald's" is "XxXxx'x".
    """

    kind = "form.v1"
    rowwise = True
    form: FormName

    def apply(self, words: np.ndarray) -> np.ndarray:
        items = words.tolist()
        items = items if all(items) else [word or "" for word in items]
        return np.fromiter(self._on_words(items), object, len(words))

    @property
    def _affix(self) -> int:
        """n for a prefix of n letters, -n for such a suffix, or else 0."""
        return _AFFIXES.get(self.form, 0)

    @property
    def _on_words(self) -> Callable[[list[str]], list[str]]:
        if n := self._affix:
            return partial(forms.slices, slice(n) if n > 0 else slice(n, None))
        return _WHOLE_WORDS[self.form]

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"{self.form}({inputs[0].name})"


class Letters(Transform):
    """Two columns: whether a word has a capital, and whether it has a small letter."""

    kind = "letters.v1"
    rowwise = True

    def apply(self, words: np.ndarray) -> np.ndarray:
        items = [word or "" for word in words.tolist()]
        found = [(word != word.lower(), word != word.upper()) for word in items]
        return np.array(found, bool).reshape(-1, 2)

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return 2


class Uncased(Transform):
    """1 throughout a sentence that lacks either capitals or small letters."""

    kind = "uncased.v1"

    def apply(self, letters: np.ndarray, sequences: np.ndarray) -> np.ndarray:
        capitals, small = (np.bincount(sequences, column) > 0 for column in letters.T)
        return ~(capitals & small)[sequences]

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return 1

    def describe(self, inputs: Sequence[Feature]) -> str:
        return "uncased"

"""Indicators of words, affixes and shapes."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import repeat
from typing import Annotated, Any

import numpy as np
from pydantic import Field, StringConstraints

from auction_core import Feature, Featurizer, Sql, Transform, View
from featurizers import _sparse as sparse

FormName = Annotated[str, StringConstraints(pattern=r"^(exact|lower|shape|(prefix|suffix)[1-9])$")]
_REPEATS = re.compile(r"(.)\1+", re.DOTALL)


class _Classes(dict[int, str]):
    """For str.translate: X for a capital, x for any other letter, 0 for a digit."""

    def __missing__(self, code: int) -> str:
        c = chr(code)
        self[code] = "X" if c.isupper() else "x" if c.isalpha() else "0" if c.isdigit() else c
        return self[code]


_CLASSES = _Classes()
_AFFIXES = {f"prefix{n}": slice(n) for n in range(1, 10)}
_AFFIXES |= {f"suffix{n}": slice(-n, None) for n in range(1, 10)}


@lru_cache(maxsize=4096)
def _shortened(shape: str) -> str:
    return _REPEATS.sub(r"\1\1", shape)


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

    def _on_words(self, words: list[str]) -> list[str]:
        if part := _AFFIXES.get(form := self.form):
            return [word[part] for word in words]
        if form == "shape":
            return [_shortened(word.translate(_CLASSES)) for word in words]
        return list(map(str.lower, words)) if form == "lower" else words

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"{self.form}({inputs[0].name})"


class OneHot(Transform):
    """A sparse column for each level. Any other value gives a row of zeros."""

    kind = "one_hot.v1"
    rowwise = True
    levels: tuple[str, ...]

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {level: column for column, level in enumerate(self.levels)}

    def apply(self, text: np.ndarray) -> "sparse.csr_array":
        found = map(self._columns.get, text.tolist(), repeat(-1))
        return one_hot(np.fromiter(found, np.int32, len(text)), len(self.levels))

    def to_sql(self, sql: Sql, x: Any) -> Any:
        return [sql.indicator(x.eq(level)) for level in self.levels]

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.levels)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"[{inputs[0].name}]"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return f"[{inputs[0].name} = {self.levels[index]}]"


def one_hot(columns: np.ndarray, width: int) -> "sparse.csr_array":
    """A one in the given column of each row, or in none where it is -1."""
    present = columns >= 0
    edges = np.zeros(len(columns) + 1, np.int32)
    np.cumsum(present, out=edges[1:])
    parts = np.ones(edges[-1], np.float32), columns[present].astype(np.int32), edges
    return sparse.csr_array(parts, shape=(len(columns), width))


class Indicators(Featurizer):
    """For each form of a text column, a sparse block of indicators, the commonest first."""

    kind = "indicators"
    column: str = "word"
    """The column of words, or any other text column, such as parts of speech."""
    forms: tuple[FormName, ...] = Field(default=("exact",), min_length=1)
    """Any of `exact`, `lower`, `shape`, `prefix1` to `prefix9`, and `suffix1` to `suffix9`.
    Affixes are in lower case."""
    min_count: int = Field(default=1, ge=1)
    """Leave out values that occur less often in training."""

    def features(self, view: View) -> list[Feature]:
        words, blocks = view.column(self.column), []
        for form in self.forms:
            text = _form_of(words, form)
            counts = Counter(view.values(text).tolist()).most_common()
            if levels := tuple(level for level, n in counts if level and n >= self.min_count):
                blocks.append(OneHot(levels=levels).of(text))
        return blocks


def _form_of(words: Feature, form: str) -> Feature:
    if form in ("exact", "lower", "shape"):
        return words if form == "exact" else Form(form=form).of(words)
    return Form(form=form).of(Form(form="lower").of(words)).named(f"{form}({words.name})")


COMPONENTS = (Indicators, Form, OneHot)

"""The recipes that a task puts before a model's terms and after its scores."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from auction_core._api.feature import Column, Feature, Transform
from auction_core._api.sql import Sql
from auction_core._api.tokenizer import Tokenizer
from auction_core._formats.tables.grid import object_array
from auction_core._formats.text.splitting import Splitter


class _Preparation(Transform):
    """A prepared column goes by the name of the column."""

    rowwise = True

    def describe(self, inputs: Sequence[Feature]) -> str:
        return inputs[0].name


class Tokens(_Preparation):
    """The tokens of each text. A list counts as tokens already."""

    kind = "tokens.v1"
    tokenizer: Tokenizer = Tokenizer()

    def apply(self, texts: np.ndarray) -> np.ndarray:
        return object_array(list(map(Splitter(self.tokenizer).tokens, texts.tolist())))


class Lower(_Preparation):
    """Each word in lower case."""

    kind = "lower.v1"

    def apply(self, words: np.ndarray) -> np.ndarray:
        return np.fromiter(map(str.lower, words.tolist()), object, len(words))


class Fill(_Preparation):
    """A number in place of each missing one."""

    kind = "fill.v1"
    keeps_values = True
    value: float

    def apply(self, x: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(x), self.value, x)

    def to_sql(self, sql: Sql, x: Any) -> Any:
        return sql.fill(x, self.value)


class Clip(Transform):
    """Scores brought within a range."""

    kind = "clip.v1"
    rowwise = True
    low: float
    high: float

    def apply(self, scores: np.ndarray) -> np.ndarray:
        return scores.clip(self.low, self.high)

    def to_sql(self, sql: Sql, scores: Any) -> list[Any]:
        return [sql.clip(score, self.low, self.high) for score in sql.columns(scores)]


def on_raw_columns(features: Sequence[Feature], steps: Mapping[str, Transform]) -> list[Feature]:
    """Recipes made on prepared columns, with the step that prepared each column put before it.

    A step that is itself a Column takes the place of the one that it is for.
    """

    @cache
    def rebuilt(feature: Feature, label: str | None) -> Feature:
        transform = feature.transform
        if isinstance(transform, Column):
            step = steps.get(transform.name, transform)
            made = step.of() if isinstance(step, Column) else step.of(feature)
        else:
            inputs = tuple(rebuilt(item, item._label) for item in feature.inputs)
            made = feature if inputs == feature.inputs else transform.of(*inputs)
        return made.named(label) if label else made

    return [rebuilt(feature, feature._label) for feature in features]

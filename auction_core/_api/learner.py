"""Learned candidates: a method that is trained on a group, and tested on rows it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, model_serializer

from auction_core._api.component import Component
from auction_core._api.errors import PluginError
from auction_core._api.family import Family
from auction_core._api.feature import FROM_RESPONSE, Feature, Transform, _Private
from auction_core._api.response import Response
from auction_core._arrays import as_block, dense, read_only, take
from auction_core._lazy import sparse


@dataclass(frozen=True, kw_only=True, eq=False)
class Lesson:
    """The rows that a Learner may learn from, and what the model leaves unexplained in them.

    K is 1 for a number or for two classes, and otherwise the number of classes.
    """

    residuals: np.ndarray
    """Shape (n, K): how far each score should move, were its row alone. Weigh them."""
    weights: np.ndarray
    """Shape (n, K): the working weights, with any case weights in them."""
    scores: np.ndarray
    """Shape (n, K): the model's linear predictor."""
    response: Response
    family: Family
    rng: np.random.Generator
    previous: Transform | None = None
    """What the learner made of fewer rows, all of which are among these, for a warm start."""
    _values: Sequence[Any]

    @cached_property
    def inputs(self) -> tuple[Any, ...]:
        """A read-only array for each input: CSR if it is sparse, else as a Transform gets it."""
        values = (take(value, None) for value in self._values)
        return tuple(read_only(v if sparse.issparse(v) else dense(v)) for v in values)

    @cached_property
    def x(self) -> Any:
        """The inputs side by side, shape (n, width). It is sparse if any of them is."""
        blocks = [as_block(value) for value in self.inputs]
        if len(blocks) == 1:
            return blocks[0]
        if any(map(sparse.issparse, blocks)):
            return sparse.hstack(list(map(sparse.csr_array, blocks)), format="csr")
        return np.hstack(blocks)


class Learner(Component):
    """Pools many weak effects into one candidate. An expert offers `learner.of(*features)`.

    The engine alone calls `fit`, fold by fold, so that the expert still sees no response.
    """

    bagged: ClassVar[bool] = False
    """An accepted term is the mean of five fits to four fifths each, not one fit to all rows."""

    _on_drawn_rows: ClassVar[bool] = False
    _on_threads: ClassVar[bool] = False
    """Several of its fits may run at once."""
    _stratified: ClassVar[bool] = False
    """Its cross-fitting deals each class out evenly, where the rows are in memory."""

    folds: int = Field(default=10, ge=2)
    """How many parts the rows are cut into. Each is predicted by a fit to those before it."""

    def fit(self, lesson: Lesson) -> Transform:
        """A Transform from any rows of the same inputs to K scores for each.

        They may predict the residuals or the whole response, since only what they add to the
        model is tested, and the model gives them a weight of its own.
        """
        raise NotImplementedError("a Learner must define fit")

    def _recipe(self, lesson: Lesson, inputs: Sequence[Feature]) -> Feature:
        """The fit as a Feature of the inputs, which may take several steps."""
        if not isinstance(fitted := self.fit(lesson), Transform):
            raise PluginError(f"fit must return a Transform, not a {type(fitted).__name__}")
        return fitted.of(*inputs)

    def describe(self, inputs: Sequence[Feature]) -> str:
        """A name for people."""
        names = [feature.name for feature in inputs[:3]] + ["..."] * (len(inputs) > 3)
        return f"{self.kind.rpartition('.')[2]}({', '.join(names)})"

    def of(self, *inputs: Feature) -> Feature:
        """The candidate. It can be offered or locked, but has no values until then."""
        if not inputs:
            raise PluginError(f"the learner {self.kind!r} needs at least one Feature")
        return Proposal(learner=self, method=self.kind).of(*inputs)

    @model_serializer
    def _as_in_a_config(self) -> dict[str, Any]:
        return {"use": self.kind, "options": dict(self)}

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> Any:
        choice = {"type": ["string", "object"], "description": "A learner's kind, or `use`."}
        return choice if cls is Learner else handler(schema)


class Proposal(_Private):
    """A Learner that is not trained yet. No model holds one."""

    kind = "proposal"
    learner: Learner
    method: str
    """The learner's kind, which its fields do not tell."""

    def origin(self) -> int:
        return FROM_RESPONSE

    def apply(self, *inputs: Any) -> Any:
        raise PluginError(f"a candidate of the learner {self.method!r} must be offered by itself")

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return 1

    def describe(self, inputs: Sequence[Feature]) -> str:
        return self.learner.describe(inputs)


def is_proposal(feature: Feature) -> bool:
    return type(feature.transform) is Proposal

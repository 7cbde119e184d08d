"""The learner that wraps a scikit-learn estimator."""

import inspect
from collections.abc import Sequence
from importlib import import_module
from typing import Any, Self

import numpy as np
from pydantic import Field, PrivateAttr, ValidatorFunctionWrapHandler, model_validator
from scipy import sparse

from auction_core._api.errors import ConfigError
from auction_core._api.feature import Feature
from auction_core._api.learner import Learner, Lesson
from auction_core._api.view import unknown
from auction_core._fitting.learners.classes import class_scores
from auction_core._fitting.learners.scikit_fits import as_recipe, gaps_last
from auction_core._recipes.linear import Combine
from auction_core._runtime.memory import require

_MODULES = (
    *("linear_model", "ensemble", "tree", "svm", "naive_bayes"),
    *("discriminant_analysis", "cross_decomposition"),
)
_WIDEST_DENSE = 500


class Sklearn(Learner):
    """A scikit-learn classifier or regressor whose fit is linear or is made of trees.

    A classifier learns the labels, and a regressor what the model leaves unexplained.
    """

    kind = "sklearn"
    folds: int = Field(default=5, ge=2)
    """How many parts the rows are cut into. Each is predicted by a fit to those before it."""
    estimator: str
    """The name of its class, such as `RandomForestRegressor`. In Python, any estimator itself."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """The estimator's own parameters."""
    _given: Any = PrivateAttr(default=None)

    @model_validator(mode="wrap")
    @classmethod
    def _with_its_estimator(cls, data: Any, handler: ValidatorFunctionWrapHandler) -> Self:
        from sklearn import base

        if not isinstance(data, dict):
            return handler(data)
        given = data.get("estimator")
        if whole := isinstance(given, base.BaseEstimator):
            data = data | {"estimator": " ".join(given.__repr__(N_CHAR_MAX=10**6).split())}
        learner = handler(data)
        given = base.clone(given) if whole else _class_named(learner.estimator)()
        if not (base.is_classifier(given) or base.is_regressor(given)):
            raise ValueError(f"{learner.estimator} is neither a classifier nor a regressor")
        learner._given = given.set_params(**learner.parameters)
        return learner

    def describe(self, inputs: Sequence[Feature]) -> str:
        return super().describe(inputs).replace(self.kind, type(self._given).__name__, 1)

    def _recipe(self, lesson: Lesson, inputs: Sequence[Feature]) -> Feature:
        from sklearn.base import is_classifier

        x, response, scores = self._matrix(lesson.x), lesson.response, lesson.scores.shape[1]

        def fit(y: np.ndarray, weights: np.ndarray | None = response.weights) -> Feature:
            return as_recipe(self._fitted(x, y, weights, lesson.rng), x, inputs)

        if is_classifier(self._given):
            if len(response.labels) not in (scores, 2):
                raise ConfigError(f"{self.estimator} needs unordered classes; use a regressor")
            return class_scores(response, fit, inputs)
        weights = lesson.weights / lesson.weights.mean(axis=0)
        # Without its weight, the working residual of a confident mistake would swamp the rest.
        residuals = lesson.residuals if self._weighs else lesson.residuals * weights
        parts = list(map(fit, residuals.T, weights.T))
        if scores == 1:
            return parts[0]
        return Combine(weights=tuple(np.eye(scores)[:, None]), intercept=np.zeros(scores)).of(
            *parts
        )

    @property
    def _weighs(self) -> bool:
        from sklearn.utils.validation import has_fit_parameter

        return has_fit_parameter(self._given, "sample_weight")

    def _fitted(
        self, x: Any, y: np.ndarray, weights: np.ndarray | None, rng: np.random.Generator
    ) -> Any:
        from sklearn.base import clone

        estimator, seed = clone(self._given), int(rng.integers(2**31))
        unset = (name for name, value in estimator.get_params().items() if value is None)
        estimator.set_params(**{name: seed for name in unset if name.endswith("random_state")})
        if weights is None or not self._weighs:
            return estimator.fit(x, y)
        return estimator.fit(x, y, sample_weight=weights / weights.mean())

    def _matrix(self, x: Any) -> Any:
        """Dense, unless it is wide and the estimator takes it sparse."""
        from sklearn.utils import get_tags

        if x.dtype.kind not in "biuf":
            raise ConfigError("it needs numbers, and an input holds text or dates")
        if not sparse.issparse(x):
            return gaps_last(x) if get_tags(self._given).input_tags.allow_nan else x.astype(float)
        if x.shape[1] > _WIDEST_DENSE and get_tags(self._given).input_tags.sparse:
            places = x.indices.astype(np.int32), x.indptr.astype(np.int32)
            return sparse.csr_array((x.data.astype(float), *places), x.shape)
        what = f"{self.estimator} on {x.shape[1]:,} dense columns"
        require(16 * x.shape[0] * x.shape[1], what, "use an estimator that takes sparse columns")
        return x.astype(float).toarray()


def _class_named(name: str) -> Any:
    """Only scikit-learn's own are looked up, so that a config cannot run other code."""
    from sklearn.base import BaseEstimator

    known, name = (
        dict[str, type](),
        name.rpartition(".")[2] if name.startswith("sklearn.") else name,
    )
    for module in (import_module(f"sklearn.{module}") for module in _MODULES):
        found = ((public, getattr(module, public)) for public in module.__all__)
        known |= {k: v for k, v in found if hasattr(v, "predict") and issubclass(v, BaseEstimator)}
        if name in known and not _needs_arguments(known[name]):
            return known[name]
    choices = [other for other in known if not _needs_arguments(known[other])]
    raise ValueError(
        f"only linear models and trees can be saved; {unknown('estimator', name, choices)}"
    )


def _needs_arguments(kind: type) -> bool:
    return any(p.default is p.empty for p in inspect.signature(kind).parameters.values())

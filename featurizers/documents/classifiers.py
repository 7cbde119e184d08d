"""Linear classifiers, each a featurizer whose features are its scores."""

import warnings
from typing import Any

import numpy as np
from pydantic import Field
from scipy import sparse

from auction_core import ConfigError
from featurizers.documents._scorers import (
    Linear,
    OfGroups,
    SparseBlocks,
    class_sums,
    discriminant,
    linear,
    members_of,
    require_classes,
)


class Centroid(OfGroups):
    """The cosine to each class's mean vector, times the row's length, which decides nothing."""

    kind = "centroid"

    def fit(self, x: Any, y: np.ndarray, weights: np.ndarray) -> Linear:
        sums = class_sums(x, y, weights)
        lengths = np.linalg.norm(sums, axis=0)
        return linear(sums / np.where(lengths > 0, lengths, 1), np.zeros(len(lengths)))


class RidgeScorer(OfGroups):
    """Ridge regression on a number, or on each class's indicator, to be cut at a threshold."""

    kind = "regression"
    ridge: float = Field(default=1.0, gt=0)
    """The penalty on the squares of the weights."""
    threshold: float = 0.5
    """Of two classes, the second is chosen above this. Of more, the highest score wins."""

    def fit(self, x: Any, y: np.ndarray, weights: np.ndarray) -> Linear:
        from sklearn.linear_model import Ridge

        numeric, two = y.dtype.kind == "f", y.max() == 1
        response = y[:, None] if numeric or two else members_of(y)
        model = Ridge(alpha=self.ridge, solver="sparse_cg", tol=1e-3 if x.nnz > 1e5 else 1e-7)
        model.fit(x.astype(float), response.astype(float), weights)
        slopes, intercept = np.atleast_2d(model.coef_).T, np.atleast_1d(model.intercept_)
        if numeric or not two:
            return linear(slopes, intercept)
        return discriminant(slopes, intercept - self.threshold)


class Perceptron(OfGroups):
    """Adds each misclassified row to the weights, for each class against the rest."""

    kind = "perceptron"
    epochs: int = Field(default=10, ge=1)
    """Passes over the rows."""
    shuffle: bool = True
    """Take the rows in a new order in each pass."""

    def fit(self, x: Any, y: np.ndarray, weights: np.ndarray) -> Linear:
        from sklearn import linear_model

        require_classes(y)
        # On sparse rows scikit-learn damps its own intercept's steps, so a column of ones serves.
        x = sparse.hstack([x, sparse.csr_array(np.ones((len(y), 1), x.dtype))], format="csr")
        model = linear_model.Perceptron(
            fit_intercept=False, max_iter=self.epochs, tol=None, shuffle=self.shuffle
        )
        slopes = model.fit(x, y, sample_weight=weights).coef_.T
        return discriminant(slopes[:-1], slopes[-1])


class NaiveBayes(OfGroups):
    """Multinomial naive Bayes: log P(class) + sum of count * log P(word | class)."""

    kind = "naive_bayes"
    smoothing: float = Field(default=1.0, gt=0)
    """What is added to each word's count in each class."""

    def fit(self, x: Any, y: np.ndarray, weights: np.ndarray) -> Linear:
        from sklearn.naive_bayes import MultinomialNB

        require_classes(y)
        if (x.data < 0).any():
            raise ConfigError("it needs counts, and its group has negative values")
        with warnings.catch_warnings(action="ignore"):  # It mistakes rare classes for a number.
            model = MultinomialNB(alpha=self.smoothing).fit(x, y, weights)
        # What all classes share grows with a text's length, and says nothing about its class.
        logs = model.feature_log_prob_
        return linear((logs - logs.mean(axis=0)).T, model.class_log_prior_)


class Logistic(OfGroups):
    """Multinomial logistic regression with a ridge, for a dense group such as an encoder's."""

    kind = "logistic"
    standardize: bool = True
    """Centre dense features, and scale each so that its group's rows are about as long as the
    group's weight."""
    cost: float = Field(default=10.0, gt=0)
    """The weight of the loss against the penalty on the weights. It grows in proportion beyond
    eight classes, since a winner among many needs a wider margin."""

    def fit(self, x: Any, y: np.ndarray, weights: np.ndarray) -> Linear:
        from sklearn.linear_model import LogisticRegression

        require_classes(y)
        x = x.toarray() if 2 * x.nnz > x.shape[0] * x.shape[1] else x
        cost = self.cost * max((y.max() + 1) / 8, 1)
        with warnings.catch_warnings(action="ignore"):  # It mistakes rare classes for a number.
            model = LogisticRegression(C=cost, tol=1e-3).fit(x, y, weights)
        return discriminant(model.coef_.T, model.intercept_)


class Svm(OfGroups):
    """A linear support vector machine with the squared hinge, for each class against the rest."""

    kind = "svm"
    standardize: bool = True
    """Centre dense features, and scale each so that its group's rows are about as long as the
    group's weight."""
    cost: float = Field(default=1.0, gt=0)
    """The weight of the loss against the penalty on the weights."""
    bayes: float = Field(default=0.0, ge=0, le=1)
    """How far to free each word's weight by its naive Bayes log ratio for the class."""
    tolerance: float = Field(default=0.1, gt=0)
    """Stop when a pass changes the solution by less than this fraction."""

    def fit(self, x: Any, y: np.ndarray, weights: np.ndarray) -> Linear:
        from featurizers.documents._margin import fit_margins

        wanted = slice(1, None) if y.max() == 1 else slice(None)
        signs, variances = 2.0 * members_of(y)[:, wanted] - 1, None
        if self.bayes:
            variances = 1 - self.bayes + self.bayes * _squared_ratios(x, y, weights)[:, wanted]
        return discriminant(*fit_margins(x, signs, self.cost * weights, variances, self.tolerance))


def _squared_ratios(x: Any, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """log(P(word | class) / P(word | the rest))^2, scaled to keep the rows' mean length."""
    inside = class_sums((x > 0).astype(np.float32), y, weights)
    total = inside.sum(axis=1, keepdims=True)
    shares = inside.sum(axis=0) / total.sum().clip(min=1e-12)
    shares = shares.clip(1e-6, 1 - 1e-6)
    # The prior is two occurrences that are split as all others are, so a rare word says little.
    squares = np.log((inside / shares + 2) / ((total - inside).clip(min=0) / (1 - shares) + 2)) ** 2
    mass = x.power(2).sum(axis=0)
    return squares * mass.sum() / np.maximum(mass @ squares, 1e-12)


COMPONENTS = (Centroid, RidgeScorer, Perceptron, NaiveBayes, Logistic, Svm, SparseBlocks, Linear)

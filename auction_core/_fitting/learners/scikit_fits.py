"""A fitted scikit-learn estimator as a recipe of plain arrays, checked against the estimator."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from auction_core._api.errors import ConfigError
from auction_core._api.feature import Feature, Pick
from auction_core._arrays import as_block, dense
from auction_core._recipes.linear import Combine
from auction_core._recipes.trees import Trees

_CHECKED_ROWS = 200
_GAP = 1e30  # It fits in a float32.
_MOST_PICKS = 300  # Beyond this, a block's columns are picked together, which is much quicker.


def as_recipe(estimator: Any, x: Any, inputs: Sequence[Feature]) -> Feature:
    """Its scores up to a constant, as a Feature of `inputs`, whose training values are `x`."""
    from sklearn.base import is_classifier

    estimator = getattr(estimator, "best_estimator_", estimator)
    sample = x[:: x.shape[0] // _CHECKED_ROWS + 1]
    if trees := _trees_of(estimator):
        recipe, used = forest_of(trees, inputs)
        found = recipe.transform.apply(dense(sample[:, used]))
        if _agree(found, _scores(estimator, sample, logs=False)):
            return recipe
    elif not (is_classifier(estimator) and _only_votes(estimator)):
        slopes, intercept = _plane(estimator, x)
        if _agree(sample @ slopes, _scores(estimator, sample, logs=True)):
            edges = np.cumsum([item.width for item in inputs])[:-1]
            return Combine(weights=tuple(np.split(slopes, edges)), intercept=intercept).of(*inputs)
    raise ConfigError(
        f"the fit of this {type(estimator).__name__} could be saved only with pickle, as it is "
        "neither linear in the columns nor a tree, a forest or boosted trees on them; use one that "
        "is, or write a Learner"
    )


def gaps_last(x: np.ndarray) -> np.ndarray:
    """Doubles to grow trees on, with each gap above every value, since `Trees` sends it right."""
    return np.where(np.isnan(x), _GAP, x.astype(float))


def _only_votes(classifier: Any) -> bool:
    return not any(hasattr(classifier, name) for name in ("decision_function", "predict_log_proba"))


def _scores(estimator: Any, x: Any, *, logs: bool) -> np.ndarray:
    """Shape (n, K), with one column for a number or for two classes."""
    if hasattr(estimator, "decision_function"):
        return as_block(estimator.decision_function(x))
    if not hasattr(estimator, "predict_proba"):
        return as_block(estimator.predict(x))
    if not logs:
        chances = estimator.predict_proba(x)
        return chances[:, 1:] if chances.shape[1] == 2 else chances
    with np.errstate(all="ignore"):
        odds = estimator.predict_log_proba(x)
        return np.diff(odds) if odds.shape[1] == 2 else odds - odds.mean(axis=1, keepdims=True)


def _agree(found: np.ndarray, due: np.ndarray) -> bool:
    """In every row, up to a constant for each score."""
    if found.shape != due.shape or not (np.isfinite(due).all() and np.isfinite(found).all()):
        return False
    gaps = found - due
    allowed = 1e-4 * due.std() + 1e-9 * np.abs(due).max()
    return bool((np.abs(gaps - np.median(gaps, axis=0)) <= allowed).all())


def _plane(estimator: Any, x: Any) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and the intercept that it has if it is linear, from one step along each column.

    So a Pipeline of scalers, projections and a linear model needs no code of its own.
    """
    if sparse.issparse(x):
        origin, steps = np.zeros(x.shape[1]), np.ones(x.shape[1])
        points = sparse.eye_array(x.shape[1] + 1, x.shape[1], format="csr")
    else:
        origin, steps = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
        points = origin + np.eye(x.shape[1] + 1, x.shape[1]) * steps
    scores = _scores(estimator, points, logs=True)
    with np.errstate(all="ignore"):
        slopes = (scores[:-1] - scores[-1]) / steps[:, None]
        return slopes, scores[-1] - origin @ slopes


class _Tree(NamedTuple):
    """Arrays by node, with the root first and -1 as a leaf's `left`."""

    score: int
    left: np.ndarray
    right: np.ndarray
    reads: np.ndarray
    thresholds: np.ndarray
    values: np.ndarray
    gains: np.ndarray


def _trees_of(estimator: Any) -> list[_Tree]:
    if hasattr(estimator, "tree_"):
        width = (values := estimator.tree_.value[:, 0]).shape[1]
        return [
            grown(estimator, k, values[:, k + (width == 2)]) for k in range(width - (width == 2))
        ]
    if hasattr(estimator, "_predictors"):
        stages = estimator._predictors
        return [_binned(tree.nodes, k) for stage in stages for k, tree in enumerate(stage)]
    members = getattr(estimator, "estimators_", [])
    if isinstance(members, np.ndarray):
        rate = estimator.learning_rate
        return [
            grown(tree, k, rate * tree.tree_.value[:, 0, 0])
            for stage in members
            for k, tree in enumerate(stage)
        ]
    if hasattr(estimator, "estimators_features_") or not all(hasattr(m, "tree_") for m in members):
        return []
    trees = [tree for member in members for tree in _trees_of(member)]
    return [tree._replace(values=tree.values / len(members)) for tree in trees]


def grown(estimator: Any, score: int, values: np.ndarray) -> _Tree:
    """A scikit-learn tree that adds each node's value to one score."""
    tree = estimator.tree_
    left, right = tree.children_left, tree.children_right
    losses = tree.impurity * tree.weighted_n_node_samples
    gains = losses - losses[left] - losses[right]
    return _Tree(score, left, right, tree.feature, _for_doubles(tree.threshold), values, gains)


def _for_doubles(thresholds: np.ndarray) -> np.ndarray:
    """The greatest doubles that go left, as scikit-learn first rounds a value to float32."""
    singles, up = thresholds.astype(np.float32), np.float32(np.inf)
    below = np.where(singles > thresholds, np.nextafter(singles, -up), singles)
    middle = (below.astype(float) + np.nextafter(below, up)) / 2
    return np.where(middle.astype(np.float32) > below, np.nextafter(middle, -np.inf), middle)


def _binned(nodes: np.ndarray, score: int) -> _Tree:
    left = np.where(nodes["is_leaf"], -1, nodes["left"].astype(int))
    rest = ("right", "feature_idx", "num_threshold", "value", "gain")
    return _Tree(score, left, *(nodes[name] for name in rest))


def forest_of(trees: Sequence[_Tree], inputs: Sequence[Feature]) -> tuple[Feature, np.ndarray]:
    """The recipe, and which columns of the inputs it reads."""
    sizes = [len(tree.left) for tree in trees]
    firsts = np.cumsum([0, *sizes[:-1]])
    left, right, reads, thresholds, values, gains = map(
        np.concatenate, zip(*(tree[1:] for tree in trees), strict=True)
    )
    splits = left >= 0
    numbers = np.where(splits, np.cumsum(1 * splits) - 1, np.cumsum(splits - 1)).astype(np.int32)
    offsets = np.repeat(firsts, sizes)[splits]
    used, places = np.unique(reads[splits], return_inverse=True)
    used = used if len(used) else np.zeros(1, int)
    picks = _picks(inputs, used)
    owners = np.repeat(np.arange(len(picks)), [item.width for item in picks])
    forest = Trees(
        width=max(tree.score for tree in trees) + 1,
        roots=numbers[firsts],
        scores=np.array([tree.score for tree in trees], np.int32),
        reads=places.astype(np.int32),
        thresholds=thresholds[splits],
        sets=np.full(len(places), -1, np.int32),
        members=np.zeros((0, 1), bool),
        left=numbers[left[splits] + offsets],
        right=numbers[right[splits] + offsets],
        leaves=values[~splits],
        signs=(0,) * len(picks),
        gains=np.bincount(owners[places], gains[splits], len(picks)),
    )
    return forest.of(*picks), used


def _picks(inputs: Sequence[Feature], used: np.ndarray) -> list[Feature]:
    picks, edge = list[Feature](), 0
    for item in inputs:
        own = (used[(edge <= used) & (used < edge + item.width)] - edge).tolist()
        # Indexing would reach through a Pick or a Stack, past the inputs that a learner is given.
        for columns in [own] if len(own) > _MOST_PICKS else [[column] for column in own]:
            whole = len(columns) == item.width
            picks.append(item if whole else Pick(columns=tuple(columns)).of(item))
        edge += item.width
    return picks

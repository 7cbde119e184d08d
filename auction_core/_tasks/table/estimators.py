"""The auction on a table, as scikit-learn estimators."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted

from auction_core._api.errors import ConfigError, DataError
from auction_core._api.family import Family
from auction_core._config.document import Source
from auction_core._formats.tables.cells import as_text
from auction_core._formats.tables.grid import unique_names
from auction_core._formats.tables.reading import as_columns
from auction_core._formats.tables.spans import are_durations
from auction_core._plugins.registry import Plugin
from auction_core._stats.families.gaussian import Gaussian
from auction_core._stats.families.logistic import Multinomial
from auction_core._tasks.auction import Auction, RuleSource
from auction_core._tasks.rows import inputs
from auction_core._tasks.rows.examination import examined
from auction_core._tasks.rows.inputs import Training
from auction_core._tasks.rows.response import in_declared_order
from auction_core._tasks.rows.roles import EVENT
from auction_core._tasks.table import coefficients, matrices, targets, wide
from auction_core._tasks.table.config import TableConfig
from auction_core._tasks.table.model import TableModel
from auction_core._tasks.table.recoding import in_true_order
from auction_core._tasks.table.to_statsmodels import Forced, Refit

_MOST_INTEGER_CLASSES = 20
_POSITIONAL = re.compile(r"(?<!= )\bx\d+\b")
"""The name of a matrix's column, and not the level in [x0 = x1]."""


class _AuctionEstimator(BaseEstimator):
    def __init__(
        self,
        config: Source = "table",
        *,
        family: str | None = None,
        alpha: float | None = None,
        max_terms: int | None = None,
        cluster: str | Sequence[str] | None = None,
        settings: Mapping[str, Any] | None = None,
        plugins: Sequence[Plugin] = (),
        rules: RuleSource | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.config = config
        self.family = family
        self.alpha = alpha
        self.max_terms = max_terms
        self.cluster = cluster
        self.settings = settings
        self.plugins = plugins
        self.rules = rules
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Hold the auction. Rows with equal `groups` are taken to be dependent."""
        auction = self._auction()
        if groups is None and self.get_metadata_routing().fit.requests.get("groups"):
            raise DataError("groups were requested with set_fit_request, but none were passed")
        X = matrices.checked(self, X, reset=True)
        given = {"weight": sample_weight, "cluster": groups}
        roles = {role: np.asarray(values) for role, values in given.items() if values is not None}
        config = cast(TableConfig, auction._plan.config)
        if twice := [role for role in roles if getattr(config.data, role)]:
            raise ConfigError(f"the {twice[0]}s are given both to fit and as a column; choose one")
        training = self._training(X, y, roles, config, auction._plan.family)
        self.model_ = cast(TableModel, auction.fit(training))
        self.terms_ = self.model_.terms
        terms = self.model_._record.terms
        values = self.model_._term_values(training.columns | wide.used(terms, training))
        names = coefficients.column_names(term.feature for term in terms if not term.is_dense)
        forced = Forced.of(self.model_._record, training)
        self._refit = Refit(values, names, training.family, training.response, forced)
        return self

    def summary(self) -> str:
        """The run, and the formula in the data's own units with robust errors."""
        check_is_fitted(self)
        return self.model_.summary()

    def findings(self) -> Any:
        """A data frame of the columns that were confirmed to matter, as `Model.findings`."""
        check_is_fitted(self)
        return self.model_.findings()

    def to_statsmodels(self) -> Any:
        """The results of a statsmodels refit of the terms, unshrunk and with robust errors.

        Its p-values and intervals are not adjusted for selection, as its `summary()` says. Those
        of forced columns are valid, since what the other columns predict of each is added.
        """
        check_is_fitted(self)
        return self._refit.results()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def _response(self, y: np.ndarray) -> tuple[np.ndarray, Family | None]:
        """The column to fit, and its family."""
        raise NotImplementedError

    def _auction(self) -> Auction:
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31)
        own = {
            "model.family": self.family,
            "auction.alpha": self.alpha,
            "auction.max_terms": self.max_terms,
            "auction.seed": seed,
            "data.cluster": self.cluster,
        }
        settings = {**(self.settings or {}), **{k: v for k, v in own.items() if v is not None}}
        auction = Auction(self.config, settings=settings, plugins=self.plugins, rules=self.rules)
        if (task := auction._plan.config.task) != "table":
            raise ConfigError(f"{type(self).__name__} needs the task table, not {task}")
        return auction

    def _names(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return unique_names(self.feature_names_in_, "X")
        return [f"x{at}" for at in range(self.n_features_in_)]

    def _training(
        self,
        X: Any,
        y: Any,
        roles: dict[str, np.ndarray],
        config: TableConfig,
        chosen: Family | None,
    ) -> Training:
        if y is None:
            raise DataError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        names, options = self._names(), config.data
        if chosen and EVENT in chosen.takes and not options.event:
            y, events = targets.times_and_events(y)
            roles = {**roles, EVENT: np.asarray(events)}
        target, chosen = getattr(y, "name", None), in_true_order(in_declared_order(chosen, y), y)
        y = column_or_1d(np.asarray(y), warn=True)
        check_consistent_length(X, y, *roles.values())
        timed = as_columns({"y": y}) if are_durations(y) else None
        column, family = self._response(timed["y"] if timed else y)
        named = options.force or options.exclude or options.cluster or options.roles()
        whole = matrices.is_block(X) and not named
        data = {wide.BLOCK: np.zeros(len(y))} if whole else matrices.split(X, names)
        columns = inputs.load(data, options)
        if whole:
            columns[wide.BLOCK] = sparse.csr_array(X) if sparse.issparse(X) else X
        if not isinstance(target, str) or not target or target in columns:
            target = "<y>" if "y" in columns else "y"
        columns[target] = column
        if timed:
            columns.readings[target] = timed.readings["y"]
        for role, values in roles.items():
            columns.update(as_columns({f"<{role}>": values}))
        options = options.model_copy(update={role: f"<{role}>" for role in roles})
        training = examined(inputs.training_of(columns, target, options, chosen or family), options)
        return replace(training, packed=names if whole else ())

    def _columns(self, X: Any) -> Any:
        if not self.__sklearn_is_fitted__():  # Its own check takes longer than a row does.
            check_is_fitted(self)
        if not matrices.is_as_fitted(self, X):
            X = matrices.checked(self, X, reset=False)
        if matrices.is_named(X):
            return X
        return matrices.split(X, self._names(), self.model_._schema.kinds)


class AuctionRegressor(RegressorMixin, _AuctionEstimator):
    """A short formula for a number, from the terms that an auction accepts.

    Args:
        config: A preset's name, the path of a YAML file, or a mapping of the same shape.
        family: `model.family`, such as "poisson". For "cox", y has the time and the event.
        alpha: The bound on the false-discovery ratio. By default the config's, which is 0.05.
        max_terms: Stop after this many acceptances. By default the config's limit.
        cluster: The column of X that marks dependent rows, or two such, in place of `groups`.
        settings: Dotted keys that override the config, such as `{"data.force": ["age"]}`.
        plugins: Component classes, or Python files of them, to use as if they were installed.
        rules: The path of a file of formulas to test, or a mapping from their names.
        random_state: The seed. By default the config's, so that every fit gives the same result.

    Attributes:
        terms_: The names of the forced and the accepted terms, without the intercept.
        model_: The fitted Model, with its `ledger` and `save`.
    """

    def predict(self, X: Any) -> np.ndarray:
        columns = self._columns(X)
        return self.model_.predict(columns)

    def predict_survival(self, X: Any, times: Sequence[Any]) -> np.ndarray:
        """The chance that each row has had no event by each time, shape (n, times)."""
        columns = self._columns(X)
        return self.model_.predict_survival(columns, times)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², or for a family that has one, the `d2` or the `concordance` of `evaluate`."""
        check_is_fitted(self)
        model, schema = self.model_, self.model_._schema
        if not model._record.family.takes:
            return float(super().score(X, model._in_own_unit(np.asarray(y)), sample_weight))
        given = {schema.target: y}
        if (event := schema.roles.get(EVENT)) and event not in self._names():
            given[schema.target], given[event] = targets.times_and_events(y)
        X = matrices.split(matrices.checked(self, X, reset=False), self._names())
        columns = {name: X[name] for name in {*schema.kinds, *schema.roles.values()} - {*given}}
        columns |= {name: np.ravel(values) for name, values in given.items()}
        rows, truth = model._labelled(loaded := model._load(columns))
        if sample_weight is not None:
            truth = replace(truth, weights=np.asarray(sample_weight, float)[rows])
        scores = model._record.family.metrics(model._scores(loaded)[rows], truth)
        return scores.get("d2", scores.get("concordance", np.nan))

    def _response(self, y: np.ndarray) -> tuple[np.ndarray, Family | None]:
        return targets.numbers(y), Gaussian()


class AuctionClassifier(ClassifierMixin, _AuctionEstimator):
    """A logistic or multinomial model of the accepted terms. See `AuctionRegressor`."""

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of `classes_`. One whose weights were all zero has none."""
        columns = self._columns(X)
        fitted = self.model_.predict_proba(columns)
        position = {as_text(label): at for at, label in enumerate(self.classes_.tolist())}
        chances = np.zeros((len(fitted), len(self.classes_)))
        chances[:, [position[as_text(label)] for label in self.model_.labels]] = fitted
        return chances

    def _response(self, y: np.ndarray) -> tuple[np.ndarray, Family | None]:
        column = targets.labels(y)
        self.classes_ = np.unique(y)
        return column, Multinomial()


class AuctionFeatures(TransformerMixin, _AuctionEstimator):
    """The values of the accepted terms, to feed any other model. See `AuctionRegressor`.

    A y of text, or of integers with at most 20 values, is taken as classes, unless the setting
    `model.family` says otherwise.
    """

    def transform(self, X: Any) -> np.ndarray:
        """Shape (n, columns): a column for each term, and several for a bundle."""
        columns = self._columns(X)
        return self.model_._term_values(self.model_._load(columns))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """A name for each column of `transform`, in terms of `input_features` if X had none."""
        check_is_fitted(self)
        names = self._refit.names
        if input_features is None:
            return np.array(names, object)
        given, own = list(input_features), getattr(self, "feature_names_in_", None)
        if own is not None and given != list(own):
            raise ValueError("input_features is not equal to feature_names_in_")
        if len(given) != self.n_features_in_:
            raise ValueError(
                "input_features should have length equal to number of features "
                f"({self.n_features_in_}), got {len(given)}"
            )
        new = dict(zip(self._names(), map(str, given), strict=True)) if own is None else {}
        return np.array([_POSITIONAL.sub(lambda m: new.get(m[0], m[0]), n) for n in names], object)

    def _response(self, y: np.ndarray) -> tuple[np.ndarray, Family | None]:
        if y.dtype.kind in "UTb" or isinstance(y[0], str):
            return targets.labels(y), None
        few = y.dtype.kind in "iu" and len(np.unique(y)) <= _MOST_INTEGER_CLASSES
        return targets.numbers(y), Multinomial() if few else None

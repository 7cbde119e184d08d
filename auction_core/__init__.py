"""The feature auction: experts bid alpha-wealth for the chance to offer features to a model."""

from typing import TYPE_CHECKING

from auction_core._api.errors import (
    AuctionError,
    AuctionWarning,
    ConfigError,
    DataError,
    PluginError,
)
from auction_core._api.hooks import hookimpl
from auction_core._api.jit import jit
from auction_core._api.progress import progress
from auction_core._kernels import COMPILED
from auction_core._lazy import lazy_names as _lazy_names
from auction_core._runtime.cores import usable_cores

if TYPE_CHECKING:
    from auction_core._api.family import Family
    from auction_core._api.feature import Feature, Transform
    from auction_core._api.final import Coefficients, FinalFit, Selection
    from auction_core._api.installing import install_command
    from auction_core._api.learner import Learner, Lesson
    from auction_core._api.plugin import (
        Account,
        Bidder,
        Candidate,
        Expert,
        Featurizer,
        Group,
        Groups,
    )
    from auction_core._api.reader import Reader, Source
    from auction_core._api.response import Response
    from auction_core._api.sql import Sql
    from auction_core._api.view import Verdict, View
    from auction_core._distributed.connection import connect
    from auction_core._fitting.learners.boosting import Boosting
    from auction_core._fitting.learners.dense import DenseRidge
    from auction_core._fitting.learners.forest import Forest
    from auction_core._fitting.learners.scikit import Sklearn
    from auction_core._fitting.learners.shapes import Shapes
    from auction_core._fitting.ridge import Ridge
    from auction_core._stats.banding import round_edges
    from auction_core._tasks.auction import Auction
    from auction_core._tasks.model import Model
    from auction_core._tasks.scores import Scores
    from auction_core._tasks.table.estimators import (
        AuctionClassifier,
        AuctionFeatures,
        AuctionRegressor,
    )
    from auction_core._version import __version__ as __version__
else:
    __getattr__, __dir__ = _lazy_names(
        __name__,
        {
            "Account": "_api.plugin",
            "Auction": "_tasks.auction",
            "AuctionClassifier": "_tasks.table.estimators",
            "AuctionFeatures": "_tasks.table.estimators",
            "AuctionRegressor": "_tasks.table.estimators",
            "Bidder": "_api.plugin",
            "Candidate": "_api.plugin",
            "Coefficients": "_api.final",
            "Expert": "_api.plugin",
            "Family": "_api.family",
            "Feature": "_api.feature",
            "Featurizer": "_api.plugin",
            "FinalFit": "_api.final",
            "Group": "_api.plugin",
            "Groups": "_api.plugin",
            "Learner": "_api.learner",
            "install_command": "_api.installing",
            "Lesson": "_api.learner",
            "Model": "_tasks.model",
            "Reader": "_api.reader",
            "Response": "_api.response",
            "Boosting": "_fitting.learners.boosting",
            "DenseRidge": "_fitting.learners.dense",
            "Forest": "_fitting.learners.forest",
            "Shapes": "_fitting.learners.shapes",
            "Ridge": "_fitting.ridge",
            "Sklearn": "_fitting.learners.scikit",
            "Scores": "_tasks.scores",
            "Selection": "_api.final",
            "Sql": "_api.sql",
            "Source": "_api.reader",
            "Transform": "_api.feature",
            "Verdict": "_api.view",
            "View": "_api.view",
            "connect": "_distributed.connection",
            "round_edges": "_stats.banding",
            "__version__": "_version",
        },
    )

__all__ = [
    "COMPILED",
    "Account",
    "Auction",
    "AuctionClassifier",
    "AuctionError",
    "AuctionFeatures",
    "AuctionRegressor",
    "AuctionWarning",
    "Bidder",
    "Boosting",
    "Candidate",
    "Coefficients",
    "ConfigError",
    "DataError",
    "DenseRidge",
    "Expert",
    "Family",
    "Feature",
    "Featurizer",
    "FinalFit",
    "Forest",
    "Group",
    "Groups",
    "Learner",
    "Lesson",
    "Model",
    "PluginError",
    "Reader",
    "Response",
    "Ridge",
    "Scores",
    "Selection",
    "Shapes",
    "Sklearn",
    "Source",
    "Sql",
    "Transform",
    "Verdict",
    "View",
    "connect",
    "hookimpl",
    "install_command",
    "jit",
    "progress",
    "round_edges",
    "usable_cores",
]

"""The table preset beside lasso with cross-validation and LightGBM, on five public tables.

python benchmarks/tables.py peers --data DATA [--sets concrete adult]
python benchmarks/tables.py shrinkage --data DATA

`peers` scores the test files. `shrinkage` uses splits of the training files alone.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import is_classifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LassoCV, LogisticRegression
from sklearn.metrics import log_loss, mean_squared_error, r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from auction_core import AuctionClassifier, AuctionRegressor

TARGETS = {
    "concrete": 0.87,
    "california": 0.81,
    "adult": 0.918,
    "bankruptcy": 0.93,
    "madelon": 0.89,
}
NUMERIC = ("concrete", "california")
SMALL = 5_000


def read(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_csv(path)
    x = frame.iloc[:, :-1]
    return x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "category")), frame.iloc[:, -1]


def auction(numeric: bool) -> Any:
    return (AuctionRegressor if numeric else AuctionClassifier)()


def lasso(numeric: bool) -> Any:
    """Five-fold cross-validation, on standardised numbers and indicators of levels and of gaps."""
    encode = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
        remainder=SimpleImputer(strategy="median", add_indicator=True),
        sparse_threshold=0,
    )
    logistic = LogisticRegression(l1_ratio=1, solver="liblinear", tol=1e-3, random_state=0)
    search = GridSearchCV(logistic, {"C": np.logspace(-3, 0, 7)}, scoring="roc_auc")
    return make_pipeline(encode, StandardScaler(), LassoCV() if numeric else search)


def lightgbm(numeric: bool) -> Any:
    return (LGBMRegressor if numeric else LGBMClassifier)(verbose=-1)


def size(model: Any) -> str:
    if hasattr(model, "terms_"):
        return f"{len(model.terms_)} terms"
    if hasattr(model, "booster_"):
        return f"{model.booster_.num_trees()} trees"
    return f"{np.count_nonzero(getattr(model[-1], 'best_estimator_', model[-1]).coef_)} terms"


def score(model: Any, x: pd.DataFrame, y: pd.Series) -> float:
    if is_classifier(model):
        return roc_auc_score(y, model.predict_proba(x)[:, 1])
    return r2_score(y, model.predict(x))


def loss(model: Any, x: pd.DataFrame, y: pd.Series) -> float:
    if is_classifier(model):
        return log_loss(y, model.predict_proba(x))
    return mean_squared_error(y, model.predict(x))


def unshrunk(estimator: Any) -> Any:
    """What `model.shrinkage: false` gives, without holding the same auction again."""
    twin, record = copy(estimator), estimator.model_._record
    edges = np.cumsum([1, *map(len, record.weights)])
    intercept, *weights = np.split(record.estimates.unshrunk, edges[:-1])
    twin.model_ = type(twin.model_)(replace(record, intercept=intercept[0], weights=weights))
    return twin


def peers(data: Path, names: list[str]) -> None:
    systems: dict[str, Callable[[bool], Any]] = {
        "auction": auction,
        "lasso with CV": lasso,
        "LightGBM": lightgbm,
    }
    print("| Set | Target | System | Score | Size | Seconds | CPU seconds |")
    print("|---|---|---|---|---|---|---|")
    for name in names:
        train, test = (read(data / "tables" / name / f"{part}.csv") for part in ("train", "test"))
        target = f"{'R²' if name in NUMERIC else 'AUC'} {TARGETS[name]}"
        for system, make in systems.items():
            wall, cpu = time.perf_counter(), time.process_time()
            model = make(name in NUMERIC).fit(*train)
            times = f"{time.perf_counter() - wall:.1f} | {time.process_time() - cpu:.1f}"
            result = f"{score(model, *test):.3f} | {size(model)}"
            print(f"| {name} | {target} | {system} | {result} | {times} |", flush=True)


def shrinkage(data: Path, names: list[str]) -> None:
    """Held-out squared error or log loss: five folds of a small table, and one of a large one."""
    print("| Set | Folds | Loss without | Loss with | Change |\n|---|---|---|---|---|")
    for name in names:
        x, y = read(data / "tables" / name / "train.csv")
        folds = list(KFold(5, shuffle=True, random_state=0).split(x))[: 5 if len(x) < SMALL else 1]
        losses = []
        for fit, held in folds:
            model = auction(name in NUMERIC).fit(x.iloc[fit], y.iloc[fit])
            losses.append([loss(m, x.iloc[held], y.iloc[held]) for m in (unshrunk(model), model)])
        means = np.mean(losses, axis=0)
        result = f"{means[0]:.4g} | {means[1]:.4g} | {means[1] / means[0] - 1:+.1%}"
        print(f"| {name} | {len(folds)} | {result} |", flush=True)


def main() -> None:
    commands = {"peers": peers, "shrinkage": shrinkage}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs="?", choices=commands, default="peers")
    parser.add_argument("--data", type=Path, required=True, help="The folder that holds tables/.")
    parser.add_argument("--sets", nargs="+", choices=TARGETS, default=list(TARGETS))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    commands[arguments.command](arguments.data, arguments.sets)


if __name__ == "__main__":
    main()

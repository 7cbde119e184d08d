"""The table preset beside lasso with cross-validation and LightGBM, on five public tables.

python benchmarks/tables.py --data DATA [--sets concrete adult] [--repeats 5]
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import is_classifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LassoCV, LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from suite import warm_up
from threadpoolctl import threadpool_limits

from auction_core import AuctionClassifier, AuctionRegressor

SETS = ("concrete", "california", "adult", "bankruptcy", "madelon")
NUMERIC = ("concrete", "california")


def read(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_csv(path)
    x = frame.iloc[:, :-1]
    return x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "category")), frame.iloc[:, -1]


def auction(config: str, numeric: bool) -> Any:
    return (AuctionRegressor if numeric else AuctionClassifier)(config)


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
    return (LGBMRegressor if numeric else LGBMClassifier)(verbose=-1, n_jobs=1)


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


def peers(data: Path, names: list[str], chosen: list[str] | None, repeats: int) -> None:
    systems: dict[str, Callable[[bool], Any]] = {
        "table": partial(auction, "table"),
        "table-boosted": partial(auction, "table-boosted"),
        "lasso": lasso,
        "LightGBM": lightgbm,
    }
    warm_up([system.lower() for system in chosen or systems if system != "lasso"])
    print("| Set | Measure | System | Score | Size | CPU seconds | Times LightGBM's |")
    print("|---" * 7 + "|")
    for name in names:
        train, test = (read(data / "tables" / name / f"{part}.csv") for part in ("train", "test"))
        measure = "R²" if name in NUMERIC else "AUC"
        results: dict[str, str] = {}
        times: dict[str, list[float]] = {system: [] for system in chosen or systems}
        for system in [*times] * repeats:
            cpu = time.process_time()
            model = systems[system](name in NUMERIC).fit(*train)
            times[system].append(time.process_time() - cpu)
            results[system] = f"{score(model, *test):.3f} | {size(model)}"
        for system, result in results.items():
            seconds = np.median(times[system])
            ratio = f"{seconds / np.median(times['LightGBM']):.1f}" if "LightGBM" in times else ""
            print(f"| {name} | {measure} | {system} | {result} | {seconds:.2f} | {ratio} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="The folder that holds tables/.")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--systems", nargs="+", help="By default, all.")
    parser.add_argument("--repeats", type=int, default=1, help="Give the median of so many fits.")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        peers(arguments.data, arguments.sets, arguments.systems, arguments.repeats)


if __name__ == "__main__":
    main()

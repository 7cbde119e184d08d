"""The table presets on tables of a few hundred rows, beside a ridge and a random forest.

    python benchmarks/small.py --data DATA [--systems table ridge] [--sets sonar] [--samples 200]

Each file of DATA/small has the response last. Row i is in fold i mod 5, after a stable sort by
class if there are classes. A cell is the five-fold loss over that of no model: squared error, or
log loss with probabilities floored at 0.001. `--samples N` takes the first N training rows of each
table in DATA/suite instead.
"""

import argparse
import json
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from suite import PRESETS, estimator, warm_up
from threadpoolctl import threadpool_limits

FOLDS, FLOOR, FEWEST_IN_CLASS = 5, 0.001, 5


def peer(system: str, numeric: bool) -> Any:
    """The ridge's penalty is cross-validated, and the forest has 100 trees."""
    if system == "none":
        return DummyRegressor() if numeric else DummyClassifier()
    if system == "forest":
        model = (RandomForestRegressor if numeric else RandomForestClassifier)(random_state=0)
    elif numeric:
        model = RidgeCV(np.logspace(-3, 5, 33))
    else:
        model = LogisticRegressionCV(cv=3, scoring="neg_log_loss", max_iter=300)
    return make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), model)


def is_numeric(y: pd.Series) -> bool:
    return bool(y.dtype.kind in "if" and y.nunique() > 2)


def loss_of(system: str, table: pd.DataFrame, settings: dict[str, Any]) -> tuple[float, float]:
    """The mean loss on held-out rows, and the mean CPU seconds of a fit."""
    x, y = table.iloc[:, :-1], table.iloc[:, -1]
    numeric, ours = is_numeric(y), system in PRESETS
    x = x if ours else pd.get_dummies(x, dtype=float).to_numpy()
    folds = (np.arange(len(y)) if numeric else y.argsort(kind="stable").argsort()) % FOLDS
    total = seconds = 0.0
    for held in (np.asarray(folds == fold) for fold in range(FOLDS)):
        model = estimator(system, numeric, settings) if ours else peer(system, numeric)
        started = time.process_time()
        model.fit(x[~held], y[~held])
        seconds += time.process_time() - started
        if numeric:
            total += np.square(model.predict(x[held]) - y[held]).sum()
        else:
            right = model.classes_ == y[held].to_numpy()[:, None]
            total -= np.log(model.predict_proba(x[held])[right].clip(FLOOR)).sum()
    return total / len(y), seconds / FOLDS


def tables(data: Path, samples: int | None) -> Iterator[tuple[str, pd.DataFrame]]:
    if samples is None:
        for file in sorted((data / "small").glob("*.csv*")):
            yield file.name.partition(".")[0], pd.read_csv(file)
        return
    for file in sorted(data.glob("suite/*/train.csv.gz")):
        y = (table := pd.read_csv(file, nrows=samples)).iloc[:, -1]
        common = is_numeric(y) | (y.map(y.value_counts()) >= FEWEST_IN_CLASS)
        yield file.parent.name, table[common].reset_index(drop=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--systems", nargs="+", default=[*PRESETS, "ridge", "forest"])
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--samples", type=int)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=JSON")
    given = parser.parse_args()
    settings = {key: json.loads(value) for key, value in (s.split("=", 1) for s in given.set)}
    warnings.simplefilter("ignore")
    print("| Set | Rows by columns | " + " | ".join(f"{s} (CPU s)" for s in given.systems) + " |")
    print("|---|---" + "|--:" * len(given.systems) + "|")
    rows = []
    with threadpool_limits(1):
        warm_up([system for system in given.systems if system in PRESETS])
        for name, table in tables(given.data, given.samples):
            if not given.sets or name in given.sets:
                none = loss_of("none", table, settings)[0]
                found = [loss_of(system, table, settings) for system in given.systems]
                rows.append([(loss / none, seconds) for loss, seconds in found])
                print(line(name, f"{len(table)} by {table.shape[1] - 1:,}", rows[-1]), flush=True)
    print(line("Mean", "", np.mean(rows, axis=0)))


def line(name: str, size: str, row: Any) -> str:
    return "| " + " | ".join([name, size, *(f"{r:.3f} ({s:.1f})" for r, s in row)]) + " |"


if __name__ == "__main__":
    main()

"""Tariffs and scorecards: accuracy beside `table` and optbinning, and how far two samples differ.

python benchmarks/tariffs.py --data DATA [--sets frequency halves severity credit_data]
    [--systems tariff table optbinning] [--repetitions 1]

`halves` fits each of two random halves of the claims' training file, and counts the test policies
whose two prices differ by over a tenth. `--repetitions` is the number of such splits.
"""

import argparse
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

FREQUENCY = {"model.family": "poisson", "data.exposure": "Exposure", "data.target": "ClaimNb"}
SEVERITY = {"model.family": "gamma", "data.exclude": "Exposure", "data.target": "ClaimAmount"}
FOLDERS = {
    "frequency": "claims/frequency",
    "halves": "claims/frequency",
    "severity": "claims/severity",
    "credit_data": "suite/credit_data",
    "lending_club": "suite/lending_club",
    "adult": "tables/adult",
}


def fit(preset: str, train: pd.DataFrame, settings: dict[str, Any]) -> tuple[Any, str]:
    """The model, and its size and CPU time in words."""
    from auction_core import Auction

    auction, start = Auction(preset, settings=settings), time.process_time()
    model = auction.fit(train)
    tariff = model.describe().get("tariff")
    size = f"{len(model.terms)} terms" + (f", {tariff['cells']} cells" if tariff else "")
    return model, f"{size}, {time.process_time() - start:.0f} s"


def frequency(preset: str, train: pd.DataFrame, test: pd.DataFrame) -> str:
    model, size = fit(preset, train, FREQUENCY)
    return f"deviance {model.evaluate(test)['deviance']:.4f}; {size}"


def halves(preset: str, train: pd.DataFrame, test: pd.DataFrame, repetitions: int) -> str:
    shares, settings = [], FREQUENCY | {"auction.confirm": False}
    for seed in range(repetitions):
        sides = np.random.default_rng(seed).permutation(len(train)) % 2
        first, second = (fit(preset, train[sides == s], settings)[0].predict(test) for s in (0, 1))
        shares.append(np.mean(np.maximum(first / second, second / first) > 1.1))
    return "prices that differ by over a tenth: " + ", ".join(f"{share:.1%}" for share in shares)


def severity(preset: str, train: pd.DataFrame, test: pd.DataFrame) -> str:
    lines = []
    for cap in (None, "99%", "95%"):
        model, size = fit(preset, train, SEVERITY | {"model.cap": cap})
        lines.append(f"cap {cap}: deviance {model.evaluate(test)['deviance']:.4f}; {size}")
    return " | ".join(lines)


def scorecard(system: str, train: pd.DataFrame, test: pd.DataFrame) -> str:
    """A tariff is scored as its users would have it: in whole points."""
    target = train.columns[-1]
    second = sorted(train[target].unique())[1]
    if system == "optbinning":
        chances, size = optbinning(train.iloc[:, :-1], train[target] == second, test.iloc[:, :-1])
    else:
        model, size = fit(system, train, {})
        chances = (in_points(model) if system == "tariff" else model).predict_proba(test)[:, 1]
    return f"AUC {roc_auc_score(test[target] == second, chances):.4f}; {size}"


def in_points(model: Any) -> Any:
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        model.export_tables(path := Path(folder, "points.csv"), points=True)
        return model.import_tables(path)


def optbinning(x: pd.DataFrame, y: pd.Series, later: pd.DataFrame) -> tuple[Any, str]:
    """Its own binning at its defaults, and a logistic regression on the weights of evidence."""
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    start, factors = time.process_time(), list(x.select_dtypes(object))
    binning = BinningProcess(list(x), categorical_variables=factors)
    card = Scorecard(binning, LogisticRegression(max_iter=1000))
    card.fit(x, y.astype(int), metric_missing="empirical")
    cells = int((card.table("detailed")["Count"] > 0).sum())
    size = f"{cells} cells, {time.process_time() - start:.0f} s"
    return card.predict_proba(later)[:, 1], size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", default=list(FOLDERS), choices=FOLDERS)
    parser.add_argument("--systems", nargs="+", default=["tariff", "table"])
    parser.add_argument("--repetitions", type=int, default=1)
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in given.sets:
        folder = given.data / FOLDERS[name]
        train, test = (pd.read_csv(min(folder.glob(f"{part}.csv*"))) for part in ("train", "test"))
        for system in given.systems:
            if not FOLDERS[name].startswith("claims"):
                found = scorecard(system, train, test)
            elif system == "optbinning":
                continue
            elif name == "halves":
                found = halves(system, train, test, given.repetitions)
            else:
                found = (frequency if name == "frequency" else severity)(system, train, test)
            print(f"{name:13} {system:11} {found}", flush=True)


if __name__ == "__main__":
    main()

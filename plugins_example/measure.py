"""Prints what the example plugins add on real data, as Markdown tables.

python plugins_example/measure.py --data FOLDER

FOLDER holds bankruptcy and california, each with a train.csv and a test.csv.
"""

import argparse
import warnings
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd
from sklearn.model_selection import RepeatedKFold

from auction_core import Auction, AuctionWarning

Splits = Sequence[tuple[Any, Any]]

CREDIT = Path(__file__).with_name("credit.yaml")
SPAWNED = CREDIT.with_name("spawned.yaml")
RATIOS = {"use": "example.ratios", "income": "payouts", "revisit": True}
DISTANCES = {"use": "example.distances", "options": {"coordinates": ["longitude", "latitude"]}}
WITH_RATIOS: dict[str, dict[str, Any]] = {
    "`table` preset": {},
    "with `example.ratios`": {"experts.ratios": {**RATIOS, "bidder": {"use": "example.reserve"}}},
}
WITH_DISTANCES: dict[str, dict[str, Any]] = {
    "`credit.yaml`": {},
    "with `example.distances`": {
        "features.far": DISTANCES,
        "experts.raw.options.group": ["far", "tamed", "inputs", "spikes"],
    },
}
BIDDERS: dict[str, dict[str, Any]] = {
    "no ratios": {"experts.ratios": None},
    **{
        f"`{kind}`": {"experts.ratios.bidder": {"use": kind}}
        for kind in ("usual", "geometric", "example.reserve")
    },
}
ACCOUNTS: dict[str, dict[str, Any]] = {
    "one account for each expert": {"experts.ratios.spawn": False, "experts.partners.spawn": False},
    "`spawn: true`": {},
}


def folds_of(path: Path) -> Splits:
    """Five folds, six times over."""
    frame = pd.read_csv(path)
    folds = RepeatedKFold(n_splits=5, n_repeats=6, random_state=0).split(frame)
    return [(frame.iloc[fit], frame.iloc[held]) for fit, held in folds]


def cell(auction: Auction, splits: Splits) -> str:
    """The mean score, and in brackets the mean number of terms."""
    models = [(auction.fit(train), test) for train, test in splits]
    scores = pd.DataFrame([model.evaluate(test) for model, test in models]).mean()
    name, score = ("AUC", scores["auc"]) if "auc" in scores else ("R²", scores["r2"])
    return f"{name} {score:.4f} ({fmean(len(model.terms) for model, _ in models):.0f})"


def print_table(config: str | Path, variants: dict[str, Any], rows: dict[str, Splits]) -> None:
    print(f"| Data | {' | '.join(variants)} |\n|---|{'---|' * len(variants)}")
    for name, splits in rows.items():
        cells = [cell(Auction(config, settings=settings), splits) for settings in variants.values()]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    data = parser.parse_args().data
    warnings.simplefilter("ignore", AuctionWarning)
    names = "bankruptcy", "california"
    tests = {name: [(data / name / "train.csv", data / name / "test.csv")] for name in names}
    folds = {f"{name}, 30 training folds": folds_of(data / name / "train.csv") for name in names}
    print_table("table", WITH_RATIOS, tests)
    print_table(CREDIT, WITH_DISTANCES, {"california": tests["california"]})
    print_table(CREDIT, BIDDERS, folds | tests)
    print_table(SPAWNED, ACCOUNTS, tests)


if __name__ == "__main__":
    main()

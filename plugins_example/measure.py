"""Prints what the example plugins add on real data, as two Markdown tables.

python plugins_example/measure.py --data FOLDER

FOLDER holds bankruptcy, adult and california, each with a train.csv and a test.csv.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import pandas as pd

from auction_core import Auction

Splits = Sequence[tuple[Any, Any]]

CREDIT = Path(__file__).with_name("credit.yaml")
FUNDED = {"income": "payouts", "revisit": True}
ADDITIONS: dict[str, dict[str, Any]] = {
    "`table` preset": {},
    "with `example.ratios`": {
        "experts.ratios": {"use": "example.ratios", "bidder": {"use": "example.reserve"}, **FUNDED}
    },
    "with `example.spikes`": {
        "features.spikes": {"use": "example.spikes"},
        "experts.spikes": {"use": "raw", "options": {"group": "spikes"}, **FUNDED},
        "experts.spikes.bidder": {"use": "finite"},
    },
}
BIDDERS: dict[str, dict[str, Any]] = {
    "no ratios": {"experts.ratios": None},
    **{
        f"`{kind}`": {"experts.ratios.bidder": {"use": kind}}
        for kind in ("usual", "geometric", "example.reserve")
    },
}


def splits_of(path: Path) -> Splits:
    """Five random 70/30 splits."""
    frames = [pd.read_csv(path).sample(frac=1, random_state=seed) for seed in range(5)]
    cut = len(frames[0]) * 7 // 10
    return [(frame[:cut], frame[cut:]) for frame in frames]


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
    names = "bankruptcy", "california", "adult"
    tests = {name: [(data / name / "train.csv", data / name / "test.csv")] for name in names}
    print_table("table", ADDITIONS, tests)
    del tests["adult"]
    splits = splits_of(data / "bankruptcy" / "train.csv")
    print_table(CREDIT, BIDDERS, tests | {"bankruptcy, five splits of training": splits})


if __name__ == "__main__":
    main()

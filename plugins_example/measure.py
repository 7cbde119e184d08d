"""Prints what the example plugins add on real data, as two Markdown tables.

python plugins_example/measure.py --data FOLDER

FOLDER holds bankruptcy, adult and california, each with a train.csv and a test.csv.
"""

import argparse
from pathlib import Path
from typing import Any

from auction_core import Auction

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


def cell(config: str | Path, settings: dict[str, Any], folder: Path) -> str:
    model = Auction(config, settings=settings).fit(folder / "train.csv")
    scores = model.evaluate(folder / "test.csv")
    name, score = ("AUC", scores["auc"]) if "auc" in scores else ("R²", scores["r2"])
    return f"{name} {score:.4f} ({len(model.terms)})"


def print_table(config: str | Path, variants: dict[str, dict[str, Any]], sets: list[Path]) -> None:
    print(f"| Test score (terms) | {' | '.join(variants)} |\n|---|{'---|' * len(variants)}")
    for folder in sets:
        cells = [cell(config, settings, folder) for settings in variants.values()]
        print(f"| {folder.name} | {' | '.join(cells)} |", flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER")
    data = parser.parse_args().data
    sets = [data / name for name in ("bankruptcy", "california", "adult")]
    print_table(CREDIT, BIDDERS, sets[:2])
    print_table("table", ADDITIONS, sets)


if __name__ == "__main__":
    main()

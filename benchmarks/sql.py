"""How far exported SQL is from `predict`, on each table of the suite, in real engines.

python benchmarks/sql.py --data DATA [--presets table] [--sets pol ames] [--rows 2000]

Every column is renamed to start with a"; DROP TABLE t; -- and in the test rows one cell in
twenty is missing, and one level in twenty is unseen. `--models FOLDER` takes each SET-PRESET.model
from there instead of fitting it, and so leaves the names alone.
"""

import argparse
import time
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import engines
import numpy as np
import pandas as pd

from auction_core import Auction, Model

TOLERANCE = 1e-6


def renamed(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.set_axis([engines.HOSTILE + str(at or "") for at in range(frame.shape[1])], axis=1)


def spoilt(frame: pd.DataFrame) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    for name in frame.select_dtypes(exclude="number"):
        frame[name] = frame[name].mask(rng.random(len(frame)) < 0.05, "it's unseen")
    return frame.mask(rng.random(frame.shape) < 0.05)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="The folder that holds suite/.")
    parser.add_argument("--presets", nargs="+", default=["table", "table-boosted"])
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--rows", type=int, help="Fit to no more rows than this.")
    parser.add_argument("--test-rows", type=int, default=300)
    parser.add_argument("--models", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    folders = sorted((arguments.data / "suite").iterdir())
    worst = 0.0
    with ExitStack() as stack:
        runners: dict[str, engines.Engine] = {
            "duckdb": engines.in_duckdb,
            "sqlite": engines.in_sqlite,
        }
        if programs := engines.postgres_programs():
            runners["postgres"] = stack.enter_context(engines.postgres(programs))
        print(" | ".join(["| Set", "Preset", "Terms", "kB", "CPU s to write", *runners]), "|")
        print("|---" * (5 + len(runners)) + "|")
        for folder in (f for f in folders if f.name in (arguments.sets or [f.name])):
            train = renamed(pd.read_csv(folder / "train.csv.gz")[: arguments.rows])
            test = spoilt(pd.read_csv(folder / "test.csv.gz").iloc[: arguments.test_rows, :-1])
            test = test if arguments.models else renamed(test)
            for preset in arguments.presets:
                saved = arguments.models and arguments.models / f"{folder.name}-{preset}.model"
                model: Any = Model.load(saved) if saved else Auction(preset).fit(train)
                started = time.process_time()
                queries = {dialect: model.to_sql(dialect=dialect) for dialect in runners}
                seconds = (time.process_time() - started) / len(queries)
                gaps = [
                    engines.gap(model, test, run(queries[d], test)) for d, run in runners.items()
                ]
                worst = np.max([worst, *gaps])
                size = f"{len(model.terms)} | {len(queries['duckdb']) / 1e3:,.0f} | {seconds:.1f}"
                cells = " | ".join(f"{gap:.0e}" for gap in gaps)
                print(f"| {folder.name} | {preset} | {size} | {cells} |", flush=True)
    print(f"The largest difference is {worst:.1e}.")
    raise SystemExit(not worst <= TOLERANCE)


if __name__ == "__main__":
    main()

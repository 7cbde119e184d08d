"""One row at a time through a `table` model, beside default LightGBM, on the suite's tables.

python benchmarks/one_row.py --data DATA [--sets pol ames] [--models FOLDER]

Each figure is the median over 200 test rows, in CPU microseconds. Both get the same pandas frame.
Then each gets its quickest input: ours a dict of lists, and LightGBM's Booster an array in
which the factors are coded already.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from suite import estimator, parts
from threadpoolctl import threadpool_limits

from auction_core import Model

ROWS = 200


def microseconds(calls: Sequence[tuple[Callable[[Any], Any], Sequence[Any]]]) -> list[float]:
    """The calls take turns in runs of 20 rows, so that a busy machine slows them all alike."""
    times: list[list[int]] = [[] for _ in calls]
    for first in range(0, ROWS, 20):
        for own, (predict, rows) in zip(times, calls, strict=True):
            for row in rows[first : first + 20]:
                started = time.thread_time_ns()
                predict(row)
                own.append(time.thread_time_ns() - started)
    return [float(np.median(own)) / 1000 for own in times]


def measure(folder: Path, models: Path | None) -> list[float]:
    train, test = parts(folder, development=False)
    x, y, later = train.iloc[:, :-1], train.iloc[:, -1], test.iloc[:ROWS, :-1]
    numeric = y.dtype.kind in "if" and y.nunique() > 2
    peer = estimator("lightgbm", numeric, {}).fit(x, y)
    if (path := models and models / f"{folder.name}.model") and path.exists():
        model = Model.load(path)
    else:
        model = estimator("table", numeric, {}).fit(x, y).model_
        if path:
            model.save(path)
    frames = [later[at : at + 1] for at in range(len(later))]
    codes = later.apply(lambda c: c.cat.codes if isinstance(c.dtype, pd.CategoricalDtype) else c)
    booster = partial(peer.booster_.predict, num_threads=1)  # More only slow a single row.
    return microseconds(
        [
            (model.predict, frames),
            (peer.predict, frames),
            (model.predict, [frame.to_dict("list") for frame in frames]),
            (booster, list(np.ascontiguousarray(codes, float)[:, None])),
        ]
    )


def line(name: str, times: Sequence[float]) -> str:
    pairs = (f"{a:.0f} | {b:.0f} | {a / b:.2f}" for a, b in (times[:2], times[2:]))
    return f"| {name} | {' | '.join(pairs)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="The folder that holds suite/.")
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--models", type=Path, help="A folder that keeps our models between runs.")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Set | A frame | LightGBM | Ratio | A dict | Booster on an array | Ratio |")
    print("|---" * 7 + "|")
    rows = []
    with threadpool_limits(1):
        for folder in sorted((arguments.data / "suite").iterdir()):
            if not arguments.sets or folder.name in arguments.sets:
                rows.append(measure(folder, arguments.models))
                print(line(folder.name, rows[-1]), flush=True)
    print(line("Geometric mean", np.exp(np.log(rows).mean(axis=0))))


if __name__ == "__main__":
    main()

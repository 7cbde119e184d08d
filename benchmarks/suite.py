"""The table presets on a suite of public tables, beside default LightGBM and InterpretML's EBM.

python benchmarks/suite.py --data DATA [--systems table ebm] [--sets pol ames] [--cache FILE]
python benchmarks/suite.py --data DATA --development --set auction.seed=1
python benchmarks/suite.py --data DATA --busy --systems table-boosted

Each folder of DATA/suite holds train.csv.gz and test.csv.gz, with the response last. The loss is
squared error or log loss. `--development` scores a quarter of each training file instead.
Fits are on one thread, but for `--busy`: there they have their default threads, and each is timed
by itself and then beside a spinning process for every core.
"""

import argparse
import json
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, mean_squared_error
from threadpoolctl import threadpool_limits

from auction_core import AuctionClassifier, AuctionRegressor, usable_cores

PEERS = ("lightgbm", "ebm")
PRESETS = ("table", "table-boosted")


class Result(NamedTuple):
    loss: float
    terms: int
    seconds: float


def parts(folder: Path, development: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows to fit and the rows to score, with text predictors as categories."""
    train = pd.read_csv(folder / "train.csv.gz")
    if development:
        frame, cut = train.sample(frac=1, random_state=0), len(train) * 3 // 4
    else:
        frame, cut = pd.concat([train, pd.read_csv(folder / "test.csv.gz")]), len(train)
    text = frame.iloc[:, :-1].select_dtypes(exclude="number")
    frame = frame.astype(dict.fromkeys(text, "category")).reset_index(drop=True)
    return frame[:cut], frame[cut:]


def estimator(system: str, numeric: bool, settings: dict[str, Any]) -> Any:
    if system == "lightgbm":
        from lightgbm import LGBMClassifier, LGBMRegressor

        return (LGBMRegressor if numeric else LGBMClassifier)(verbose=-1, n_jobs=1)
    if system == "ebm":
        from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

        kind = ExplainableBoostingRegressor if numeric else ExplainableBoostingClassifier
        return kind(n_jobs=1)
    return (AuctionRegressor if numeric else AuctionClassifier)(config=system, settings=settings)


def measure(system: str, train: pd.DataFrame, test: pd.DataFrame, settings: Any) -> Result:
    x, y, later, truth = train.iloc[:, :-1], train.iloc[:, -1], test.iloc[:, :-1], test.iloc[:, -1]
    numeric = y.dtype.kind in "if" and y.nunique() > 2
    model = estimator(system, numeric, settings)
    started = time.process_time()
    model.fit(x, y)
    seconds = time.process_time() - started
    if numeric:
        loss = mean_squared_error(truth, model.predict(later))
    else:
        loss = log_loss(truth, model.predict_proba(later), labels=model.classes_)
    if system == "lightgbm":
        return Result(loss, model.booster_.num_trees(), seconds)
    return Result(loss, len(model.term_names_ if system == "ebm" else model.terms_), seconds)


def warm_up(systems: Sequence[str]) -> None:
    """Imports and compiled loops are loaded once in a process, and belong to no one table."""
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(2_000, 3)), columns=list("abc"))
    x["town"] = pd.Categorical(rng.choice(list("uvw"), len(x)))
    y = np.sin(2 * x.a) + x.b * x.c + (x.town == "u") + rng.normal(size=len(x))
    for system in set(systems) - {"ebm"}:
        for response in (y, y > 0, pd.qcut(y, 8, labels=False)):
            estimator(system, response is y, {}).fit(x, response)


def folders(arguments: argparse.Namespace) -> list[Path]:
    found = sorted((arguments.data / "suite").iterdir())
    return [folder for folder in found if not arguments.sets or folder.name in arguments.sets]


def settings_of(arguments: argparse.Namespace) -> dict[str, Any]:
    return {key: json.loads(value) for key, value in (pair.split("=", 1) for pair in arguments.set)}


@contextmanager
def busy_cores() -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(usable_cores()):
            command = [sys.executable, "-c", "while True: pass"]
            stack.callback(stack.enter_context(subprocess.Popen(command)).kill)
        yield


def compare_busy(arguments: argparse.Namespace) -> None:
    """Threads that spin while they wait for each other cost many times more on a busy machine."""
    print("| Set | System | Idle, CPU s | Busy, CPU s | Ratio |\n" + "|---" * 5 + "|")
    warm_up(arguments.systems)
    for system in arguments.systems:
        seconds = {}
        for folder in folders(arguments):
            given = system, *parts(folder, arguments.development), settings_of(arguments)
            idle = measure(*given).seconds
            with busy_cores():
                seconds[folder.name] = idle, measure(*given).seconds
        seconds["In all"] = tuple(np.sum(list(seconds.values()), axis=0))
        for name, (idle, busy) in seconds.items():
            print(f"| {name} | {system} | {idle:.1f} | {busy:.1f} | {busy / idle:.2f} |")


def results(arguments: argparse.Namespace) -> Iterator[tuple[str, list[Result]]]:
    """For each set, LightGBM's result and then each system's. Only the peers' are cached."""
    cache, settings = arguments.cache, settings_of(arguments)
    for folder in folders(arguments):
        train, test = parts(folder, arguments.development)
        known = json.loads(cache.read_text()) if cache and cache.exists() else {}
        row = []
        for system in ("lightgbm", *arguments.systems):
            key = f"{system} {folder.name}" + " development" * arguments.development
            row.append(Result(*(known.get(key) or measure(system, train, test, settings))))
            if cache and system in PEERS and key not in known:
                known[key] = row[-1]
                cache.write_text(json.dumps(known))
        yield folder.name, row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="The folder that holds suite/.")
    parser.add_argument("--systems", nargs="*", default=PRESETS, help="ebm takes hours.")
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--busy", action="store_true", help="Time fits on a busy machine too.")
    parser.add_argument("--cache", type=Path, help="A file that keeps the peers' results.")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=JSON")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.busy:
        compare_busy(arguments)
        return
    heads = [head for system in arguments.systems for head in (system, "Terms", "CPU s")]
    print("| " + " | ".join(["Set", "LightGBM's loss", "CPU s", *heads]) + " |")
    print("|---" * (3 + len(heads)) + "|")
    rows = []
    with threadpool_limits(1):
        warm_up(["lightgbm", *arguments.systems])
        for name, (peer, *others) in results(arguments):
            rows.append([(r.loss / peer.loss, r.terms, r.seconds) for r in (peer, *others)])
            print(line(name, f"{peer.loss:.4g}", rows[-1]), flush=True)
    print(line("Geometric mean", "", np.exp(np.log(np.maximum(rows, 1e-3)).mean(axis=0))))
    seconds = np.array(rows)[:, :, 2]
    for system, own in zip(arguments.systems, seconds.T[1:], strict=True):
        total, usual = own.sum() / seconds[:, 0].sum(), np.exp(np.log(own / seconds[:, 0]).mean())
        print(
            f"\n{system}: {own.sum():.1f} CPU s in all, {total:.1f} times LightGBM's "
            f"{seconds[:, 0].sum():.2f}; the geometric mean of the sets' ratios is {usual:.1f}"
        )


def line(name: str, loss: str, row: Any) -> str:
    cells = [f"{ratio:.3f} | {terms:.0f} | {seconds:.1f}" for ratio, terms, seconds in row[1:]]
    return "| " + " | ".join([name, loss, f"{row[0][2]:.2f}", *cells]) + " |"


if __name__ == "__main__":
    main()

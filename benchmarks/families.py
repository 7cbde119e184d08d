"""Claims and survival, beside glum, LightGBM and lifelines.

python benchmarks/families.py --data DATA [--sets frequency flchain] [--systems table] [--split]

It reads train.csv.gz and test.csv.gz in claims/{frequency,severity} and survival/{flchain,
rotterdam}. With --split it scores a quarter of the training file, and leaves the test file alone.
"""

import argparse
import resource
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Task(NamedTuple):
    folder: str
    family: str
    target: str
    roles: dict[str, str]

    def inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame.drop(columns=[self.target, *self.roles.values()])

    def exposure(self, frame: pd.DataFrame) -> Any:
        return frame[self.roles["exposure"]] if "exposure" in self.roles else np.ones(len(frame))


TASKS = {
    "frequency": Task("claims", "poisson", "ClaimNb", {"exposure": "Exposure"}),
    "severity": Task("claims", "gamma", "ClaimAmount", {}),
    "flchain": Task("survival", "cox", "time", {"event": "event"}),
    "rotterdam": Task("survival", "cox", "time", {"event": "event"}),
}
Fit = Callable[[], Callable[[pd.DataFrame], Any]]
"""Fits a system, and gives what predicts with it. Imports come before it, and are not timed."""


def no_model(task: Task, train: pd.DataFrame) -> Fit:
    rate = train[task.target].sum() / task.exposure(train).sum()
    return lambda: lambda frame: rate * task.exposure(frame)


def auction(task: Task, train: pd.DataFrame, preset: str) -> Fit:
    from auction_core import Auction

    settings = {f"data.{key}": name for key, name in {"target": task.target, **task.roles}.items()}
    made = Auction(preset, settings={"model.family": task.family, **settings})
    return lambda: made.fit(train).predict


def glum(task: Task, train: pd.DataFrame) -> Fit:
    """Numbers are cut at their deciles, and a slight ridge makes the levels estimable."""
    from glum import GeneralizedLinearRegressor

    x = task.inputs(train)
    edges = {n: np.unique(x[n].quantile(np.arange(1, 10) / 10)) for n in x.select_dtypes("number")}

    def binned(frame: pd.DataFrame) -> pd.DataFrame:
        bins = {
            name: pd.Categorical(np.searchsorted(cuts, frame[name]), range(len(cuts) + 1))
            for name, cuts in edges.items()
        }
        return task.inputs(frame).assign(**bins)

    model = GeneralizedLinearRegressor(family=task.family, link="log", alpha=1e-5, l1_ratio=0)
    return partial(_of_rates, model, binned, task, train)


def lightgbm(task: Task, train: pd.DataFrame) -> Fit:
    from lightgbm import LGBMRegressor

    model = LGBMRegressor(objective=task.family, n_jobs=1, verbose=-1)
    return partial(_of_rates, model, task.inputs, task, train)


def _of_rates(model: Any, inputs: Callable, task: Task, train: pd.DataFrame) -> Callable:
    exposure = task.exposure(train)
    model.fit(inputs(train), train[task.target] / exposure, sample_weight=exposure)
    return lambda frame: model.predict(inputs(frame)) * task.exposure(frame)


def lifelines(task: Task, train: pd.DataFrame) -> Fit:
    """Every column as it is, with medians for missing values. Full steps diverge on flchain."""
    from lifelines import CoxPHFitter

    def filled(frame: pd.DataFrame) -> pd.DataFrame:
        return pd.get_dummies(frame.fillna(train.median(numeric_only=True)), drop_first=True)

    def fit() -> Callable:
        model, options = CoxPHFitter(), {"step_size": 0.5}
        model.fit(filled(train), task.target, task.roles["event"], fit_options=options)
        return lambda frame: model.predict_partial_hazard(filled(frame))

    return fit


PRESETS = {name: partial(auction, preset=name) for name in ("table", "table-boosted")}
SYSTEMS: dict[str, dict[str, Callable[[Task, pd.DataFrame], Fit]]] = {
    "claims": {"no model": no_model, "glum": glum, "LightGBM": lightgbm, **PRESETS},
    "survival": {"lifelines": lifelines, **PRESETS},
}


def score(task: Task, test: pd.DataFrame, predicted: Any) -> float:
    """By the peers' own measures, and not by ours."""
    if task.folder == "survival":
        from lifelines.utils import concordance_index

        return concordance_index(test[task.target], -predicted, test[task.roles["event"]])
    from sklearn.metrics import mean_tweedie_deviance

    power = {"poisson": 1, "gamma": 2}[task.family]
    return mean_tweedie_deviance(test[task.target], predicted, power=power)


def measure(data: Path, name: str, system: str, split: bool) -> str:
    warnings.simplefilter("ignore")
    task = TASKS[name]
    train = pd.read_csv(data / task.folder / name / "train.csv.gz")
    levels = {n: pd.CategoricalDtype(sorted(set(train[n]))) for n in train.select_dtypes(object)}
    train = train.astype(levels)
    if split:
        train, test = train[train.index % 4 > 0], train[::4]
    else:
        test = pd.read_csv(data / task.folder / name / "test.csv.gz").astype(levels)
    fit, started = SYSTEMS[task.folder][system](task, train), time.process_time()
    predict, seconds = fit(), time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    terms = len(predict.__self__.terms) if system in PRESETS else ""  # type: ignore[attr-defined]
    found = score(task, test, predict(test))
    return f"| {name} | {system} | {found:.4f} | {terms} | {seconds:.1f} | {peak:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--systems", nargs="+")
    parser.add_argument("--split", action="store_true")
    options = parser.parse_args()
    print("| Set | System | Score | Terms | CPU seconds | Peak GB |\n|---|---|--:|--:|--:|--:|")
    for name in options.sets:
        for system in SYSTEMS[TASKS[name].folder]:
            if system in (options.systems or [system]):
                with ProcessPoolExecutor(1) as pool:  # Each has a peak of memory of its own.
                    row = pool.submit(measure, options.data, name, system, options.split)
                    print(row.result(), flush=True)


if __name__ == "__main__":
    main()

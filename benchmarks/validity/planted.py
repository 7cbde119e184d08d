"""Tables with planted effects: generated or real predictors, and a generated response."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

SLOPES = (0.6, 0.5, 0.4, 0.3, 0.25, 0.2)
_OF_LOGS, _MOST_LOG = ("poisson", "gamma", "tweedie", "cox"), 6
_MOST_ALIKE = 0.7  # the correlation of two planted columns
Generator = np.random.Generator


@dataclass(frozen=True)
class Design:
    name: str
    predictors: str
    """A folder of the data, or a kind of generated table."""
    rows: int
    effects: str = "straight"
    family: str = "gaussian"
    columns: int = 30
    slopes: tuple[float, ...] = SLOPES
    noise: str = "normal"
    factors: bool = True
    """Whether a real table keeps its columns of text."""
    effort: float = 1.0
    """Its share of the usual number of replicates."""


@dataclass
class Planted:
    table: pd.DataFrame
    """The predictors, any columns with a role, and last `response`."""
    predictors: list[str]
    parts: dict[str, Callable[[np.ndarray], np.ndarray] | None]
    """For each planted column, what its values add to the score, unless it is in a product."""
    settings: dict[str, Any] = field(default_factory=dict)


def plant(design: Design, rng: Generator, data: Path | None) -> Planted:
    table = _predictors(design, rng, data)
    names = list(table)
    score, parts = _EFFECTS[design.effects](table, design, rng)
    score = score - score.mean()
    if design.family in _OF_LOGS:  # Cutting such a score short would change the planted effects.
        kept = np.abs(score) < _MOST_LOG
        table, score = table[kept].reset_index(drop=True), score[kept]
    planted = Planted(table, names, parts, {"model.family": design.family})
    _respond(planted, score, design, rng)
    return planted


@cache
def _real(path: Path) -> pd.DataFrame:
    file = next(path.glob("train.*")) if path.is_dir() else path.with_suffix(".csv.gz")
    return pd.read_csv(file, keep_default_na=False, na_values=[""]).iloc[:, :-1]


def _predictors(design: Design, rng: Generator, data: Path | None) -> pd.DataFrame:
    rows, count = design.rows, design.columns
    if "/" in design.predictors:
        assert data is not None
        whole = _real(data / design.predictors)
        whole = whole if design.factors else whole.select_dtypes("number")
        return whole.iloc[rng.permutation(len(whole))[:rows]].reset_index(drop=True)
    x = rng.normal(size=(rows, count))
    if design.predictors == "chained":
        for at in range(1, count):
            x[:, at] = 0.9 * x[:, at - 1] + np.sqrt(1 - 0.9**2) * x[:, at]
    if design.predictors == "clustered":
        x = (x + rng.normal(size=(rows // 10, count)).repeat(10, axis=0)) / np.sqrt(2)
    return pd.DataFrame(x, columns=[f"x{at}" for at in range(count)])


def _chosen(table: pd.DataFrame, count: int, rng: Generator) -> list[str]:
    """Columns of numbers with no gaps and over ten values, none of them much like another."""
    chosen: list[str] = []
    for name in rng.permutation(table.select_dtypes("number").columns).tolist():
        values = table[name]
        usable = values.notna().all() and values.nunique() > 10
        if usable and all(abs(values.corr(table[other])) < _MOST_ALIKE for other in chosen):
            chosen.append(name)
        if len(chosen) == count:
            break
    return chosen


def _part(values: pd.Series, shape: Callable[[Any], Any], size: float) -> Callable[[Any], Any]:
    """A shape of the standardised column, with the standard deviation `size`."""
    centre, scale = values.mean(), values.std()
    spread = np.std(shape((values.to_numpy(float) - centre) / scale)) or 1.0
    return lambda x: size * shape((np.asarray(x, float) - centre) / scale) / spread


def _standard(values: pd.Series) -> np.ndarray:
    return np.asarray((values - values.mean()) / values.std(), float)


def _straight(table: pd.DataFrame, design: Design, rng: Generator) -> tuple[Any, Any]:
    pairs = zip(_chosen(table, len(design.slopes), rng), design.slopes, strict=False)
    parts = {n: _part(table[n], np.positive, size * rng.choice([-1, 1])) for n, size in pairs}
    return sum(part(table[name]) for name, part in parts.items()), parts


def _curved(table: pd.DataFrame, design: Design, rng: Generator) -> tuple[Any, Any]:
    """A sine, a square, a step, a line, and a product of two."""
    first, second, *others = _chosen(table, 6, rng)
    middle = np.median(_standard(table[others[2]])) if len(others) > 2 else 0
    shapes: list[Any] = [
        lambda z: np.sin(2 * z),
        np.square,
        lambda z: (z > middle) * 1.0,
        np.positive,
    ]
    size = 4 / 3 * np.mean(design.slopes)
    parts = {n: _part(table[n], shape, size) for n, shape in zip(others, shapes, strict=False)}
    product = _standard(table[first]) * _standard(table[second])
    score = sum(part(table[name]) for name, part in parts.items()) + size * product / product.std()
    return score, parts | {first: None, second: None}


def _interacting(table: pd.DataFrame, design: Design, rng: Generator) -> tuple[Any, Any]:
    """A product, a slope that holds in half of the rows, and a corner."""
    names = _chosen(table, 6, rng)
    z = [_standard(table[name]) for name in names]
    high = [own > np.median(own) for own in z]
    forms = [lambda: z[0] * z[1], lambda: z[2] * high[3], lambda: 1.0 * (high[4] & high[5])]
    terms = [form() for form in forms[: len(names) // 2]]
    size = 4 / 3 * np.mean(design.slopes)
    score = sum(size * term / (term.std() or 1) for term in terms)
    return score, dict.fromkeys(names[: 2 * len(terms)])


def _with_proxies(table: pd.DataFrame, design: Design, rng: Generator) -> tuple[Any, Any]:
    """Curved effects, and noisy copies of each of them and of their sum, which do not matter."""
    score, parts = _curved(table, design, rng)
    first, second = (_standard(table[name]) for name, part in parts.items() if part is None)
    copies = [part(table[name]) for name, part in parts.items() if part]
    for at, copy in enumerate([*copies, first * second, score]):
        table[f"proxy{at}"] = copy / copy.std() + rng.uniform(0.3, 1) * rng.normal(size=len(copy))
    return score, parts


def _of_factors(table: pd.DataFrame, design: Design, rng: Generator) -> tuple[Any, Any]:
    """Three slopes, and a random effect for each level of up to three factors."""
    names = _chosen(table, 3, rng)
    parts: dict[str, Any] = {name: _part(table[name], np.positive, 0.3) for name in names}
    score = sum(part(table[name]) for name, part in parts.items())
    factors = [n for n in table.select_dtypes(exclude="number") if table[n].nunique() > 1]
    for name in rng.permutation(factors)[: min(3, len(factors) // 2)].tolist():
        codes = pd.factorize(table[name], use_na_sentinel=False)[0]
        added = rng.normal(size=codes.max() + 1)[codes]
        score, parts[name] = score + 0.4 * added / added.std(), None
    return score, parts


def _none(table: pd.DataFrame, design: Design, rng: Generator) -> tuple[Any, Any]:
    return np.zeros(len(table)), {}


def _confounded(table: pd.DataFrame, design: Design, rng: Generator) -> tuple[Any, Any]:
    """A forced treatment that six columns move much. They move the response little."""
    names = _chosen(table, 6, rng)
    z = np.array([_standard(table[name]) for name in names])
    z[0] = np.abs(z[0]) * 1.5 - 1.2
    table["treated"] = (rng.random(len(table)) < special.expit(z.sum(axis=0))) * 1.0
    score = 0.5 * table["treated"].to_numpy() + design.slopes[0] * z.sum(axis=0)
    return score, dict.fromkeys(names) | {"treated": lambda x: 0.5 * np.asarray(x)}


_EFFECTS = {
    "straight": _straight,
    "curved": _curved,
    "interacting": _interacting,
    "proxies": _with_proxies,
    "factors": _of_factors,
    "none": _none,
    "confounded": _confounded,
}


def _respond(planted: Planted, score: np.ndarray, design: Design, rng: Generator) -> None:
    table, settings, rows = planted.table, planted.settings, len(score)
    planted.predictors = list(table)
    if "treated" in table:
        settings["data.force"] = ["treated"]
    noise = rng.normal(size=rows)
    if design.noise == "skewed":
        first = _standard(table.select_dtypes("number").iloc[:, 0].rank())
        noise = np.exp(first / 2 - 0.25) * (np.exp(noise) - np.exp(0.5)) / 2.16
    if design.noise == "weighted":
        table["weight"], settings["data.weight"] = rng.lognormal(0, 0.7, rows), "weight"
    if design.predictors == "clustered":
        table["cluster"], settings["data.cluster"] = np.arange(rows) // 10, "cluster"
        noise = (noise + rng.normal(size=rows // 10).repeat(10)) / np.sqrt(2)
    mean, logistic = np.exp(score.clip(-6, 6)), special.logit(special.ndtr(noise))
    if design.family == "cox":
        times, ends = rng.exponential(1 / mean), rng.exponential(2, rows)
        table["event"], settings["data.event"] = (times < ends) * 1, "event"
    draws: dict[str, Callable[[], Any]] = {
        "gaussian": lambda: score + noise,
        "binomial": lambda: (score + logistic > (3 if design.noise == "rare" else 0)) * 1,
        "multinomial": lambda: np.argmax(
            score[:, None] * [1, 0, -1, 0] + rng.gumbel(size=(rows, 4)), axis=1
        ),
        "ordinal": lambda: np.searchsorted([-1.5, 0, 1, 2.5], score + logistic),
        "poisson": lambda: rng.poisson(mean * rng.gamma(4, 1 / 4, rows)),
        "gamma": lambda: rng.gamma(1.5, mean / 1.5),
        "tweedie": lambda: rng.gamma(2 * rng.poisson(np.sqrt(mean)), np.sqrt(mean)),
        "cox": lambda: np.minimum(times, ends),
    }
    table["response"] = draws[design.family]()

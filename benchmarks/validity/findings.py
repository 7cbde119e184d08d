"""The false share, the power and the coverage of a table's findings, where the truth is planted."""

import re
import time
import warnings
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from auction_core import Auction

from .peers import PEERS
from .planted import Design, Planted, plant

HEADER = ["Design", "Fits", "False share", "Found", "Mean group", "Coverage (intervals)"]
PEER_HEADER = ["Design", "Fits", "Findings", *PEERS]
TIME_HEADER = ["Table", "Findings", "Fit, CPU s", "Confirming, CPU s", "Added"]
_FITS = 100
# The findings take nothing from the model but a screen's hints, so a quick auction serves.
_QUICK = {
    "task": "table",
    "features": {"inputs": {"use": "columns"}},
    "experts": {"raw": {"use": "raw", "options": {"group": "inputs"}}},
    "auction": {"max_rounds": 1},
}
_FAMILIES = ("binomial", "multinomial", "ordinal", "poisson", "gamma", "tweedie", "cox")

WITH_PEERS = (
    Design("30 normal, 200 rows", "normal", 200, slopes=(0.28,) * 6),
    Design("cells, straight", "suite/cells", 1000, effort=0.4),
    Design("cells, curved", "suite/cells", 1000, "curved", effort=0.4),
    Design("ames's numbers, straight", "suite/ames", 1000, factors=False, effort=0.5),
    Design("2,000 normal, 400 rows", "normal", 400, columns=2000, effort=0.15),
    Design("25 slopes among 60 normal", "normal", 600, columns=60, slopes=(0.17,) * 25, effort=0.2),
)
_STRONG: dict[str, Any] = {"slopes": (0.8,), "effort": 0.2}
_SMALL: dict[str, Any] = {"columns": 12, "effort": 0.4}
_CONFOUNDED: dict[str, Any] = {"effects": "confounded", "slopes": (0.12,)}
DESIGNS = (
    *WITH_PEERS,
    Design("cells, interacting", "suite/cells", 1000, "interacting", effort=0.2),
    Design("cpu_act, curved", "suite/cpu_act", 1000, "curved", effort=0.4),
    Design("cpu_act, interacting", "suite/cpu_act", 1000, "interacting", effort=0.4),
    Design("cpu_act, strong curves, 3,000 rows", "suite/cpu_act", 3000, "curved", **_STRONG),
    Design("spambase, curved", "suite/spambase", 1000, "curved", effort=0.2),
    Design("concrete, interacting", "tables/concrete", 700, "interacting", effort=0.4),
    Design("ames, factors", "suite/ames", 1000, "factors", effort=0.15),
    Design("chem97, factors", "suite/chem97", 3000, "factors", effort=0.3),
    Design("credit_data, no effect", "suite/credit_data", 500, "none", noise="skewed"),
    Design("Noisy copies of each curve", "normal", 2000, "proxies", **_SMALL),
    Design("300 chained, 250 rows", "chained", 250, columns=300, slopes=(0.7,) * 4, effort=0.2),
    Design("Skewed, unequal noise", "normal", 500, noise="skewed", **_SMALL),
    Design("Case weights", "normal", 500, noise="weighted", **_SMALL),
    Design("60 clusters", "clustered", 600, columns=12, effort=0.8),
    Design("Rare events", "normal", 2000, family="binomial", noise="rare", **_SMALL),
    *(
        Design(f"cpu_act, curved, {f}", "suite/cpu_act", 1000, "curved", f, effort=0.2)
        for f in _FAMILIES
    ),
    Design("Treatment, 30 normal", "normal", 300, effort=1.5, **_CONFOUNDED),
    Design(
        "Treatment, 400 normal, 200 rows", "normal", 200, columns=400, effort=0.5, **_CONFOUNDED
    ),
    Design("Treatment, cpu_act", "suite/cpu_act", 600, effort=0.6, **_CONFOUNDED),
    Design("Treatment, binomial", "normal", 600, family="binomial", columns=12, **_CONFOUNDED),
    Design("Treatment, cox", "normal", 600, family="cox", columns=12, **_CONFOUNDED),
)
_WHOLE = Design("cpu_act, curved", "suite/cpu_act", 600, "curved", effort=0.15)


def rows(scale: float, only: str, data: Path | None) -> Iterator[list[str]]:
    runs: list[tuple[Design, Any]] = [(design, _QUICK) for design in DESIGNS]
    for preset in ("table", "table-boosted"):
        runs.append((replace(_WHOLE, name=f"`{preset}`, {_WHOLE.name}"), preset))
    for design, config in runs:
        if only not in design.name or not (tables := _tables(design, scale, data)):
            continue
        shares, sizes, covered = [], list[int](), []
        for planted in tables:
            found = Auction(config, settings=planted.settings).fit(planted.table).findings()
            listed, forced = found[~found["forced"]], found[found["forced"]]
            shares.append(_shares(listed["columns"].tolist(), planted))
            sizes += map(len, listed["columns"])
            for row in (forced if len(forced) else listed).itertuples():
                if (truth := _true_effect(row, planted)) is not None:
                    covered.append(row.low <= truth <= row.high)
        false, power = np.array(shares).T
        yield [
            design.name,
            str(len(tables)),
            f"{false.mean():.3f} +- {false.std(ddof=1) / len(false) ** 0.5:.3f}",
            f"{power.mean():.2f}" * (design.effects not in ("none", "confounded")),
            f"{np.mean(sizes):.1f}" if sizes else "",
            f"{np.mean(covered):.2f} ({len(covered)})" if len(covered) >= 10 else "",
        ]


def peer_rows(scale: float, only: str, data: Path | None) -> Iterator[list[str]]:
    """Each cell is the share of the list that is false, and the share of the effects found."""
    for design in WITH_PEERS:
        if only not in design.name or not (tables := _tables(design, scale, data)):
            continue
        shares: dict[str, list[tuple[float, float]]] = {name: [] for name in PEER_HEADER[2:]}
        for planted in tables:
            x, y = planted.table[planted.predictors], planted.table["response"].to_numpy()
            found = Auction(_QUICK).fit(planted.table).findings()
            shares["Findings"].append(_shares(found["columns"].tolist(), planted))
            for name, peer in PEERS.items():
                with warnings.catch_warnings(action="ignore"):
                    listed = peer(((x - x.mean()) / x.std()).fillna(0), y)
                shares[name] += [] if listed is None else [_shares([[n] for n in listed], planted)]
        cells = [
            "{:.2f} / {:.2f}".format(*np.mean(s, axis=0)) if s else "" for s in shares.values()
        ]
        yield [design.name, str(len(tables)), *cells]


def time_rows(data: Path, only: str) -> Iterator[list[str]]:
    """One `table` fit of each set, with the confirmation timed inside it."""
    from auction_core._tasks.table import training

    confirm, spent, totals = training.with_findings, [0.0], np.zeros(2)

    def timed(*arguments: Any) -> Any:
        start = time.process_time()
        record = confirm(*arguments)
        spent[0] = time.process_time() - start
        return record

    training.with_findings = timed  # type: ignore[assignment]
    files = sorted(data.glob("suite/*/train.csv.gz"))
    auction = Auction("table", settings={"auction.threads": 1})
    for name in ("cpu_act", "credit_data", "hpc_jobs"):  # These load the compiled loops.
        auction.fit(data / "suite" / name / "test.csv.gz")
    for file in (file for file in files if only in file.parent.name):
        start = time.process_time()
        count = len(auction.fit(file).findings())
        totals += (own := np.array([time.process_time() - start - spent[0], spent[0]]))
        yield [file.parent.name, str(count), *_times(own)]
    yield ["In all", "", *_times(totals)]


def _times(seconds: np.ndarray) -> list[str]:
    return [f"{seconds[0]:.2f}", f"{seconds[1]:.2f}", f"{seconds[1] / seconds[0]:.0%}"]


def _tables(design: Design, scale: float, data: Path | None) -> list[Planted]:
    """None for real predictors, if there is no data."""
    if "/" in design.predictors and data is None:
        return []
    seed, count = zlib.crc32(design.name.encode()), max(2, round(_FITS * design.effort * scale))
    return [plant(design, np.random.default_rng([seed, at]), data) for at in range(count)]


def _shares(listed: Sequence[Sequence[str]], planted: Planted) -> tuple[float, float]:
    """A finding is false if none of its columns was planted."""
    true = set(planted.parts) - {"treated"}
    false = sum(true.isdisjoint(columns) for columns in listed)
    return false / max(len(listed), 1), len(true & set().union(*listed)) / max(len(true), 1)


def _true_effect(row: Any, planted: Planted) -> float | None:
    """For a finding of one column: 0 if it is false, and else its planted slope or contrast.

    A group's effect, a class's against the rest, and a curve's mean slope have no planted value.
    """
    if len(row.columns) > 1 or row.label is not None or np.isnan(row.effect):
        return None
    if row.columns[0] not in planted.parts:
        return 0.0
    if (part := planted.parts[row.columns[0]]) is None:
        return None
    if ends := re.fullmatch(r"from (\S+) to (\S+)", row.contrast):
        return float(np.diff(part(np.array([float(e.replace(",", "")) for e in ends.groups()])))[0])
    column = planted.table[row.columns[0]]
    values = np.linspace(column.min(), column.max(), 9)
    slopes = np.diff(part(values)) / np.diff(values)
    straight = np.allclose(slopes, slopes[0], atol=0)
    return float(slopes[0]) if straight and row.contrast == "per unit" else None

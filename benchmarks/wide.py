"""Many candidates, on generated data: a wide matrix beside LassoCV, and a stream of products.

python benchmarks/wide.py [matrix|stream] [--candidates COUNT] [--without-lasso]
"""

import argparse
import math
import multiprocessing
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import combinations, count
from typing import Any

import numpy as np

from auction_core import Auction, AuctionRegressor, Expert, Feature, View

PLANTED = 10
PRESET = "auction, `table` preset"
RAW = {
    "task": "table",
    "features": {"inputs": {"use": "columns"}},
    "experts": {"raw": {"use": "raw", "bidder": {"use": "finite"}, "options": {"group": "inputs"}}},
}


class Triples(Expert):
    """Offer every product of three inputs."""

    kind = "benchmark.triples"

    def start(self, view: View) -> Iterator[Feature]:
        return (a * b * c for a, b, c in combinations(view.group("inputs"), 3))


def matrix(candidates: int, lasso: bool) -> None:
    """1,000 rows of normal columns, ten of which have an effect."""
    from sklearn.linear_model import LassoCV

    rng = np.random.default_rng(0)
    x = rng.standard_normal((1_000, candidates))
    planted = rng.choice(candidates, PLANTED, replace=False)
    y = x[:, planted].sum(axis=1) + rng.standard_normal(len(x))
    truth = {f"x{index}" for index in planted}
    systems: dict[str, Any] = {
        "auction, `raw` alone": AuctionRegressor(RAW),
        PRESET: AuctionRegressor(),
    } | ({"LassoCV": LassoCV()} if lasso else {})
    AuctionRegressor().fit(x[:, :5], np.sin(2 * x[:, 0]) + x[:, 5])  # Loads the compiled loops.
    took = {}
    print(f"| 1,000 by {candidates:,} | Seconds | CPU seconds | Planted found | Other terms |")
    print("|---|---|---|---|---|")
    for name, model in systems.items():
        wall, cpu = time.perf_counter(), time.process_time()
        model.fit(x, y)
        took[name] = np.array([time.perf_counter() - wall, time.process_time() - cpu])
        terms = [f"x{at}" for at in np.flatnonzero(model.coef_)] if name == "LassoCV" else None
        found = set(model.terms_ if terms is None else terms)
        counts = f"{len(found & truth)} of {PLANTED} | {len(found - truth)}"
        print(f"| {name} | {took[name][0]:.1f} | {took[name][1]:.1f} | {counts} |", flush=True)
    if lasso:
        by_clock, by_cpu = took["LassoCV"] / took[PRESET]
        print(f"\n{PRESET}: {by_clock:.1f} times LassoCV's speed, and {by_cpu:.1f} by CPU time")


def stream(candidates: int) -> None:
    """Every product of three columns on 10,000 rows. Only the last one has an effect."""
    rng = np.random.default_rng(0)
    width = next(size for size in count(3) if math.comb(size, 3) >= candidates)
    x = rng.standard_normal((width, 10_000))
    columns = {f"x{at}": column for at, column in enumerate(x)}
    columns["y"] = x[-3:].prod(axis=0) + rng.standard_normal(10_000)
    config = RAW | {"experts": {"triples": {"use": Triples.kind}}}
    wall, cpu = time.perf_counter(), time.process_time()
    model = Auction(config, plugins=[Triples]).fit(columns)
    times = f"{time.perf_counter() - wall:.1f} | {time.process_time() - cpu:.1f}"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print("| Candidates on 10,000 rows | Seconds | CPU seconds | Peak GB | Accepted |")
    print("|---|---|---|---|---|")
    print(
        f"| {len(model.ledger):,} | {times} | {peak:.2f} | {', '.join(model.terms)} |\n", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["stream", "matrix"], help="By default, both.")
    parser.add_argument("--candidates", type=int)
    parser.add_argument("--without-lasso", action="store_true", help="It takes minutes.")
    arguments = parser.parse_args()
    parts: dict[str, tuple[Callable[[int], None], int]] = {
        "stream": (stream, 1_000_000),
        "matrix": (partial(matrix, lasso=not arguments.without_lasso), 100_000),
    }
    for name in [arguments.part] if arguments.part else parts:
        run, usual = parts[name]
        # A process of its own keeps each part's peak memory apart.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(run, arguments.candidates or usual).result()


if __name__ == "__main__":
    main()

"""Table fits whose rows lie in parts: their agreement with a local fit, and their cost.

python benchmarks/scale.py agree --data DATA [--sets california frequency] [--workers 2]
python benchmarks/scale.py large --rows 2000000 20000000 --workers 1 2 [--memory 4GB] [--keep DIR]

`agree` reads tables/california and claims/frequency. `large` generates a Parquet file of 40
columns and a response. `--workers 0` uses threads, and `--workers -1` fits in memory.
"""

import argparse
import multiprocessing
import tempfile
import time
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import psutil

SETS = {
    "california": ("tables/california/{}.csv", {}),
    "frequency": (
        "claims/frequency/{}.csv.gz",
        {"model.family": "poisson", "data.target": "ClaimNb", "data.exposure": "Exposure"},
    ),
}
PLANTED = {
    "line": {"x1"},
    "weak line": {"x2"},
    "faint line": {"x3"},
    "square": {"x4"},
    "wave": {"x5"},
    "product": {"x6", "x7"},
    "factor": {"region"},
}
_GROUP_ROWS = 250_000


def generated(rows: int, seed: int) -> tuple[dict[str, Any], np.ndarray]:
    """38 normal columns and two factors, and the true mean. The noise has variance 1."""
    rng = np.random.default_rng([18, seed])
    x = {f"x{at}": rng.normal(size=rows) for at in range(1, 39)}
    region, channel = rng.integers(20, size=rows), rng.integers(5, size=rows)
    mean = x["x1"] + 0.1 * x["x2"] + 0.01 * x["x3"] + 0.3 * x["x4"] ** 2 + 0.5 * np.sin(2 * x["x5"])
    mean += 0.3 * x["x6"] * x["x7"] + 0.4 * (region == 3) - 0.2 * (region == 11)
    names = np.array([f"level {at}" for at in range(20)], object)
    factors = {"region": names[region], "channel": names[channel]}
    return {**x, **factors, "y": mean + rng.normal(size=rows)}, mean


def write_table(path: Path, rows: int) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema, unfinished = pa.table(generated(1, 0)[0]).schema, path.with_suffix(".unfinished")
    with pq.ParquetWriter(unfinished, schema, use_dictionary=["region", "channel"]) as writer:
        for number, start in enumerate(range(0, rows, _GROUP_ROWS), 1):
            writer.write_table(pa.table(generated(min(_GROUP_ROWS, rows - start), number)[0]))
    unfinished.rename(path)


def counted_traffic() -> Counter[str]:
    """Counts the blocks of candidates that are screened, with their share of the traffic."""
    from auction_core._distributed.pool import Pool
    from auction_core._fitting.screen import Block

    counts: Any = Counter()
    screen, answers = Block._screen, Pool.answers

    def answering(pool: Pool, nodes: Any) -> Any:
        traffic = pool.tasks.traffic
        before = traffic.sent + traffic.received
        counts.setdefault("first trip", time.perf_counter())
        found = answers(pool, nodes)
        counts["parts"] = len(pool.sizes)
        counts.update(trips=1, bytes=traffic.sent + traffic.received - before)
        return found

    def screening(block: Block, features: Any) -> Any:
        trips, size = counts["trips"], counts["bytes"]
        found = screen(block, features)
        counts.update(blocks=1, candidates=len(features))
        counts.update(block_trips=counts["trips"] - trips, block_bytes=counts["bytes"] - size)
        return found

    Block._screen, Pool.answers = screening, answering  # type: ignore[assignment, method-assign]
    return counts


def fit_large(path: Path, workers: int, memory: str) -> dict[str, Any]:
    from auction_core import Auction
    from auction_core._api.feature import columns_used

    warnings.simplefilter("ignore")
    counts, auction = counted_traffic(), Auction("table")
    options: Any = {"scheduler": f"local:{workers}" if workers else None, "memory": memory}
    start = time.perf_counter()
    model = auction.fit(path, **options if workers >= 0 else {})
    seconds = time.perf_counter() - start
    fresh, mean = generated(50_000, 0)
    used = [set(columns_used([term.feature])) for term in model._record.terms]
    planted = set().union(*PLANTED.values())
    return {
        "seconds": seconds,
        "reading": counts["first trip"] - start if counts["trips"] else np.nan,
        "missed": [name for name, own in PLANTED.items() if not any(own <= u for u in used)],
        "noise": sum(not own & planted for own in used),
        "error": float(np.sqrt(np.mean(np.square(model.predict(fresh) - mean)))),
        "terms": model.terms,
        "counts": counts,
    }


def watched(function: Any, *args: Any) -> tuple[Any, float, float]:
    """Its result in a new process; the peak of the resident bytes of that process and all its
    workers together, read ten times a second; and their CPU seconds."""
    peak, cpu, ticks, processes = 0, {}, count(), []
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        job = pool.submit(function, *args)
        while wait([job], timeout=0.1).not_done:
            total = 0
            if not next(ticks) % 10:  # Listing them is slow enough to take time from a worker.
                processes = psutil.Process().children(recursive=True)
            for process in processes:
                with suppress(psutil.Error):
                    total += process.memory_info().rss
                    cpu[process.pid] = sum(process.cpu_times()[:2])
            peak = max(peak, total)
    return job.result(), peak, sum(cpu.values())


def large(arguments: argparse.Namespace, folder: Path) -> None:
    for rows in arguments.rows:
        if not (path := folder / f"generated-{rows}.parquet").exists():
            write_table(path, rows)
        for workers in arguments.workers:
            found, peak, cpu = watched(fit_large, path, workers, arguments.memory)
            counts, missed = found["counts"], found["missed"]
            print(
                f"{rows:,} rows, {workers} workers: {found['seconds']:.0f} s "
                f"({found['reading']:.0f} s before the auction), {cpu:.0f} s of CPU, "
                f"peak {peak / 1e9:.2f} GB\n"
                f"  found {len(PLANTED) - len(missed)} of {len(PLANTED)} effects, missed {missed}; "
                f"{found['noise']} of {len(found['terms'])} terms are of noise columns; "
                f"RMSE from the true mean {found['error']:.4f}\n  {found['terms']}"
            )
            if counts["trips"]:
                blocks = counts["blocks"]
                print(
                    f"  {counts['parts']} parts; {blocks} blocks of "
                    f"{counts['candidates'] / blocks:.1f} candidates, each with "
                    f"{counts['block_trips'] / blocks:.1f} round trips and "
                    f"{counts['block_bytes'] / blocks / 1e3:.0f} kB; in all "
                    f"{counts['trips']:,} round trips and {counts['bytes'] / 1e6:.1f} MB",
                    flush=True,
                )


def agree(arguments: argparse.Namespace) -> None:
    from auction_core import Auction

    warnings.simplefilter("ignore")
    for name in arguments.sets:
        pattern, settings = SETS[name]
        train, test = (arguments.data / pattern.format(each) for each in ("train", "test"))
        models, seconds = [], []
        for scheduler in (None, f"local:{arguments.workers}"):
            start = time.perf_counter()
            models.append(Auction("table", settings=settings).fit(train, scheduler=scheduler))
            seconds.append(time.perf_counter() - start)
        local, spread = (model.predict(test) for model in models)
        same = "the same" if models[0].terms == models[1].terms else "OTHER"
        print(
            f"{name}: {len(models[0].terms)} terms in {seconds[0]:.0f} s locally, and {same} terms "
            f"in {seconds[1]:.0f} s on {arguments.workers} workers; predictions differ by at most "
            f"{np.abs(local - spread).max():.1e}, or {np.abs(spread / local - 1).max():.1e} "
            "of their size",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    first, second = commands.add_parser("agree"), commands.add_parser("large")
    first.add_argument("--data", type=Path, required=True)
    first.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    first.add_argument("--workers", type=int, default=2)
    second.add_argument("--rows", type=int, nargs="+", default=[2_000_000])
    second.add_argument("--workers", type=int, nargs="+", default=[2])
    second.add_argument("--memory", default="4GB")
    second.add_argument("--keep", type=Path, help="a folder in which the generated files stay")
    if (arguments := parser.parse_args()).command == "agree":
        agree(arguments)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            (folder := arguments.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
            large(arguments, folder)


if __name__ == "__main__":
    main()

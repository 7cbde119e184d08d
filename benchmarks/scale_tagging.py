"""Tagging fits whose text lies in stretches: their agreement with a local fit, and their cost.

python benchmarks/scale_tagging.py agree --data DATA [--workers 2]
python benchmarks/scale_tagging.py large --data DATA [--times 10] [--workers 2] [--memory 4GB]

DATA holds conll2003/. `agree` fits eng.train locally, on workers, and on workers of which one is
killed in the auction and one in the chain. `large` fits a folder of copies of eng.train.
`--workers 0` uses threads, and `--workers -1` fits in memory.
"""

import argparse
import os
import shutil
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from scale import watched

_LOSSES_AT = (20, 70)  # round trips


def fitted(data: Path, test: Path, options: dict[str, Any], losses: tuple[int, ...] = ()) -> Any:
    from auction_core import Auction
    from auction_core._distributed.pool import Pool

    warnings.simplefilter("ignore")
    make, pools, killed = Pool._make, set(), []

    def with_losses(pool: Any, trip: Any, numbers: Any) -> Any:
        pools.add(pool)
        if pool.trips in losses:
            killed.append(min(pool.tasks.client.run(os.getpid).values()))
            os.kill(killed[-1], 9)
        return make(pool, trip, numbers)

    Pool._make = with_losses  # type: ignore[assignment, method-assign]
    start = time.perf_counter()
    model: Any = Auction("ner").fit(data, **options)
    seconds = time.perf_counter() - start
    tokens = (token for sentence in model.predict_marginals(test) for token in sentence)
    return {
        "seconds": seconds,
        "terms": model.terms,
        "chances": np.array([list(token.values()) for token in tokens]),
        "f1": model.evaluate(test)["f1"],
        "traffic": [(len(pool.sizes), pool.trips, pool.tasks.traffic) for pool in pools],
        "killed": len(killed),
    }


def run(title: str, *args: Any) -> Any:
    found, peak, cpu = watched(fitted, *args)
    print(
        f"{title}: {len(found['terms'])} terms, F1 {100 * found['f1']:.2f}, "
        f"{found['seconds']:.0f} s, {cpu:.0f} s of CPU, peak {peak / 1e9:.2f} GB",
        flush=True,
    )
    for stretches, trips, traffic in found["traffic"]:
        print(
            f"  {stretches} stretches, {trips} round trips, "
            f"{(traffic.sent + traffic.received) / 1e6:,.0f} MB; {found['killed']} workers killed"
        )
    return found


def agree(train: Path, test: Path, workers: int) -> None:
    local, options = run("local", train, test, {}), {"scheduler": f"local:{workers}"}
    for losses in ((), _LOSSES_AT):
        found = run(f"{workers} workers", train, test, options, losses)
        print(
            f"  {'the same' if found['terms'] == local['terms'] else 'OTHER'} terms; probabilities "
            f"differ by at most {np.abs(found['chances'] - local['chances']).max():.1e}"
        )


def large(train: Path, test: Path, times: int, workers: int, memory: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data, options = Path(scratch), dict[str, Any]()
        if workers < 0:
            (data := data / "all.conll").write_bytes(train.read_bytes() * times)
        else:
            options = {"scheduler": f"local:{workers}" if workers else None, "memory": memory}
            for number in range(times):
                shutil.copyfile(train, data / f"{number}.conll")
        run(f"{times} times, {workers} workers", data, test, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["agree", "large"])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--times", type=int, nargs="+", default=[10])
    parser.add_argument("--workers", type=int, nargs="+", default=[2])
    parser.add_argument("--memory", default="4GB")
    arguments = parser.parse_args()
    train, test = (arguments.data / "conll2003" / name for name in ("eng.train", "eng.testb"))
    for workers in arguments.workers:
        if arguments.command == "agree":
            agree(train, test, workers)
        for times in arguments.times if arguments.command == "large" else ():
            large(train, test, times, workers, arguments.memory)


if __name__ == "__main__":
    main()

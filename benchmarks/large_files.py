"""`auction predict` on a large generated table, beside pandas merely reading and writing it.

python benchmarks/large_files.py [--rows COUNT ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

AUCTION = "from auction_core._cli.main import main; main()"
COPY = "import pandas, sys; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"
GENERATE = """
import sys, numpy as np, polars as pl
rng, rows = np.random.default_rng(0), int(sys.argv[1])
x, towns = rng.normal(size=(7, rows)).round(4), rng.choice(["north", "east", "west"], (3, rows))
y = x[0] + x[1] ** 2 + x[2] * x[3] + (towns[0] == "east") + rng.normal(size=rows)
columns = {f"x{k}": v for k, v in enumerate([np.arange(rows), *x, *towns])}
frame = pl.DataFrame(columns | {"y": y.round(3)})
frame.write_csv("in.csv"), frame.write_parquet("in.parquet")
"""


def cost(script: str, *arguments: str) -> str:
    """The CPU seconds and the peak memory of a new interpreter. This one stays small for that."""
    child = subprocess.Popen([sys.executable, "-c", script, *arguments], stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    return f"{used.ru_utime + used.ru_stime:.1f} s, {used.ru_maxrss / 1024:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000, 500_000, 2_000_000])
    sizes = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        cost(GENERATE, "2000")
        cost(AUCTION, "fit", "in.csv", "--config", "table", "-o", "model")
        print("| Rows | CSV | Parquet | pandas copying the CSV file |\n|---|---|---|---|")
        for rows in sizes:
            cost(GENERATE, str(rows))
            ours = [
                cost(AUCTION, "predict", "model", f"in.{suffix}", "-o", f"out.{suffix}")
                for suffix in ("csv", "parquet")
            ]
            print(f"| {rows:,} |", " | ".join([*ours, cost(COPY, "in.csv", "out.csv")]), "|")
        os.chdir(Path(folder).parent)


if __name__ == "__main__":
    main()

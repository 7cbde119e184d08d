"""`auction predict` on a large generated table, beside pandas merely reading and writing it.

python benchmarks/large_files.py [--rows COUNT ...] [--runs COUNT] [--release COMMIT]

With `--release`, that commit of this repository fits the model, and reads and predicts the CSV
file too. Each figure comes from the quickest run, and all but reading are for a whole process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
AUCTION = "from auction_core._cli.main import main; main()"
COPY = "import pandas, sys; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"
READ = """
import pathlib, sys, time
from auction_core._formats.options import GridOptions
from auction_core._formats.tables.reading import read_table
times = []
for _ in range(1 + int(sys.argv[1])):  # The first run has the imports.
    started = time.process_time()
    read_table("in.csv", GridOptions())
    times.append(time.process_time() - started)
pathlib.Path("seconds").write_text(str(min(times[1:])))
"""
GENERATE = """
import sys, numpy as np, polars as pl
rng, rows = np.random.default_rng(0), int(sys.argv[1])
x, towns = rng.normal(size=(7, rows)).round(4), rng.choice(["north", "east", "west"], (3, rows))
y = x[0] + x[1] ** 2 + x[2] * x[3] + (towns[0] == "east") + rng.normal(size=rows)
columns = {f"x{k}": v for k, v in enumerate([np.arange(rows), *x, *towns])}
frame = pl.DataFrame(columns | {"y": y.round(3)})
frame.write_csv("in.csv"), frame.write_parquet("in.parquet")
"""


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu:.2f} CPU s, {self.megabytes:.0f} MB"


def run(script: str, *arguments: str, code: Path = ROOT) -> Cost:
    """In a new interpreter, whose peak memory is its own because this one stays small."""
    started, environment = time.perf_counter(), os.environ | {"PYTHONPATH": str(code)}
    command = [sys.executable, "-c", script, *arguments]
    child = subprocess.Popen(command, stderr=subprocess.DEVNULL, env=environment)
    _, status, used = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    return Cost(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def predict(suffix: str, runs: int, code: Path = ROOT) -> Cost:
    arguments = "predict", "model", f"in.{suffix}", "-o", f"out.{suffix}"
    return min(run(AUCTION, *arguments, code=code) for _ in range(runs))


def read(runs: int, code: Path = ROOT) -> str:
    """The time to read the CSV file into converted columns, as a fit does."""
    run(READ, str(runs), code=code)
    return f"{float(Path('seconds').read_text()):.3f} CPU s"


def checked_out(commit: str) -> Path:
    subprocess.run(["git", "-C", ROOT, "archive", "-o", Path.cwd() / "old.tar", commit], check=True)
    Path("release").mkdir()
    subprocess.run(["tar", "-xf", "old.tar", "-C", "release"], check=True)
    return Path.cwd() / "release"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000, 500_000, 2_000_000])
    parser.add_argument("--release", metavar="COMMIT")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    runs = arguments.runs
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        release = checked_out(arguments.release) if arguments.release else None
        run(GENERATE, "2000")
        run(AUCTION, "fit", "in.csv", "--config", "table", "-o", "model", code=release or ROOT)
        heads = ["Rows", "CSV", "Parquet", "pandas copying the CSV file", "Reading"]
        heads += [f"{arguments.release} on CSV", "Times as fast", "Its reading"] if release else []
        print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
        for rows in arguments.rows:
            run(GENERATE, str(rows))
            ours, copy = (
                predict("csv", runs),
                min(run(COPY, "in.csv", "out.csv") for _ in range(runs)),
            )
            cells = [f"{rows:,}", ours, predict("parquet", runs), copy, read(runs)]
            if release:
                old = predict("csv", runs, release)
                cells += [old, f"{old.seconds / ours.seconds:.1f}; by CPU {old.cpu / ours.cpu:.1f}"]
                cells += [read(runs, release)]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()

"""Time, memory and word similarity of the dictionary beside gensim's word2vec, and at ten times.

python benchmarks/dictionary.py peers --data DATA [--keep FOLDER]
python benchmarks/dictionary.py scale --data DATA
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

from auction_core.files import read_lines
from auction_core.text import Tokenizer
from featurizers import AttributeDictionary
from featurizers.dictionary.counts import Counts

DICTIONARY = [sys.executable, "-c", "from featurizers.dictionary.commands import app; app()"]
WORD2VEC = """
import sys, time
from gensim.models import Word2Vec
wall, cpu = time.perf_counter(), time.process_time()
model = Word2Vec(corpus_file=sys.argv[1], vector_size=100, window=2, sg=0, epochs=5, workers=2)
print(time.perf_counter() - wall, time.process_time() - cpu)
model.wv.save_word2vec_format(sys.argv[2])
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} | {self.cpu_seconds:.1f} | {self.gigabytes:.2f}"


def run(command: list[str | Path]) -> Cost:
    """The cost of a process. It may print its own times, to leave out loading and saving."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    whole = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    seconds, cpu_seconds = map(float, output.split()) if output else whole
    return Cost(seconds, cpu_seconds, usage.ru_maxrss * 1024 / 1e9)


def warm_up(folder: Path) -> None:
    """Have numba compile, which it does once for each installation."""
    (folder / "tiny.txt").write_text("The cat sat on the mat, and the dog sat on the log.\n" * 9)
    run([*DICTIONARY, "build", folder / "tiny.txt", "-o", folder / "tiny.dict"])


def similarity(vectors: Path, pairs: Path) -> float:
    """Spearman's correlation over all the pairs. Unknown words go by their spelling."""
    first, second, scores = zip(*(line.split("\t") for line in read_lines(pairs)), strict=True)
    dictionary = AttributeDictionary.load(vectors)
    cosines = np.sum(dictionary.vectors(first[1:]) * dictionary.vectors(second[1:]), axis=1)
    return float(spearmanr(cosines, np.array(scores[1:], float)).statistic)


def write_tokens(files: list[Path], output: Path) -> None:
    """Give word2vec the very tokens that the dictionary counts."""
    tokenizer = Tokenizer()
    with output.open("w", encoding="utf-8") as stream:
        for line in (line for file in files for line in read_lines(file)):
            stream.write(tokenizer.normalize([" ".join(tokenizer.tokens(line))])[0] + "\n")


def peers(data: Path, folder: Path) -> None:
    files = sorted((data / "unlabelled").iterdir())
    if not (tokens := folder / "tokens.txt").exists():
        write_tokens(files, tokens)
    peer = folder / "word2vec.vec"
    costs = {peer: run([sys.executable, "-c", WORD2VEC, tokens, peer])}
    for preset in ("syntax", "meaning"):
        output = folder / f"{preset}.dict"
        costs[output] = run([*DICTIONARY, "build", *files, "--preset", preset, "-o", output])
    print("| Vectors | Seconds | CPU seconds | Peak GB | Speed-up | WordSim-353 | SimLex-999 |")
    for path, cost in costs.items():
        sets = (data / "wordsim" / name for name in ("wordsim353.tsv", "simlex999.tsv"))
        scores = " | ".join(f"{similarity(path, pairs):.3f}" for pairs in sets)
        print(f"| {path.stem} | {cost} | {costs[peer].seconds / cost.seconds:.1f} | {scores} |")


def scale(data: Path, folder: Path) -> None:
    """Count a tenth of the text and then all of it, under a budget that the whole outgrows."""
    everything, output = data / "unlabelled", folder / "scale.counts"
    print("| Tokens | Seconds | CPU seconds | Peak GB |")
    for source in (folder / "tiny.txt", everything / "wikipedia-0.txt.xz", everything):
        cost = run([*DICTIONARY, "count", source, "--memory", "0.5", "-o", output])
        print(f"| {Counts.load(output).statistics[:, 0].sum():,} | {cost} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["peers", "scale"])
    parser.add_argument("--data", type=Path, required=True, help="holds unlabelled/ and wordsim/")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the vectors")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        warm_up(folder)
        {"peers": peers, "scale": scale}[options.part](options.data, folder)


if __name__ == "__main__":
    main()

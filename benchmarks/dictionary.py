"""Time, memory and word similarity of the dictionary beside gensim's word2vec, and at ten times.

python benchmarks/dictionary.py peers --data DATA [--keep FOLDER]
python benchmarks/dictionary.py scale --data DATA
python benchmarks/dictionary.py ngrams --data DATA
"""

import argparse
import gzip
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

from auction_core.files import read_lines
from auction_core.text import Tokenizer
from featurizers import AttributeDictionary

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
    text = folder / "tiny.txt"
    text.write_text("The cat sat on the mat, and the dog sat on the log.\n" * 9)
    for preset in ("syntax", "meaning"):
        run([*DICTIONARY, "build", text, "--preset", preset, "-o", folder / "tiny.dict"])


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
    """Build from a tenth of the text, from all of it and from ten copies, under one budget."""
    everything, copies = data / "unlabelled", folder / "copies"
    for copy in range(10):
        shutil.copytree(everything, copies / str(copy), dirs_exist_ok=True)
    print("| Tokens counted | Seconds | CPU seconds | Peak GB |")
    for source in (everything / "wikipedia-0.txt.xz", everything, copies):
        cost = run([*DICTIONARY, "build", source, "--memory", "1.8", "-o", folder / "scale.dict"])
        tokens = AttributeDictionary.load(folder / "scale.dict").counts.sum()
        print(f"| {tokens:,} | {cost} |", flush=True)


def ngrams(data: Path, folder: Path) -> None:
    """Count the trigrams of two files, written as Web 1T has them."""
    paths, total = [folder / f"3gm-{part}.gz" for part in range(2)], 0
    for part, path in enumerate(paths):
        lines = map(str.split, read_lines(data / "unlabelled" / f"wikipedia-{part}.txt.xz"))
        seen = Counter(" ".join(line[at : at + 3]) for line in lines for at in range(len(line) - 2))
        text = "".join(f"{words}\t{count}\n" for words, count in sorted(seen.items()))
        path.write_bytes(gzip.compress(text.encode(), 1))
        total += len(seen)
    cost = run([*DICTIONARY, "count", *paths, "-o", folder / "ngrams.counts"])
    print(f"{total:,} trigrams in {cost.seconds:.1f} s, or {cost.cpu_seconds:.1f} CPU seconds")


def main() -> None:
    parts = {"peers": peers, "scale": scale, "ngrams": ngrams}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data", type=Path, required=True, help="holds unlabelled/ and wordsim/")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the vectors")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        warm_up(folder)
        parts[options.part](options.data, folder)


if __name__ == "__main__":
    main()

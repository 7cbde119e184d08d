"""Cloze and next words: the `cloze` preset beside an interpolated Kneser-Ney trigram model.

    python benchmarks/cloze.py --data DATA [--lines 40000]

Both learn from the first lines of the billion-word benchmark's news, and are scored on the
3,000 lines after them. For a blank, the trigram model multiplies the three trigrams that hold
it, so it sees both sides. The built-in dictionary brings knowledge of other text, so a second
row has a dictionary that is built from the training lines alone.
"""

import argparse
import lzma
import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from auction_core.text import Cloze, Tokenizer
from featurizers import AttributeDictionary

CHOICES = ("of", "in", "to", "for", "on", "with")
TEST_LINES, SCORED_TOKENS, DISCOUNT = 3_000, 10_000, 0.8
START, END = "<s>", "</s>"
Gram = tuple[str, ...]


class Trigrams:
    def __init__(self, lines: Sequence[list[str]]) -> None:
        counts = Counter(gram for line in lines for gram in trigrams([START, START, *line, END]))
        self.followers: dict[Gram, dict[str, int]] = defaultdict(dict)
        for _ in range(3):
            shorter = Counter[Gram]()
            for gram, count in counts.items():
                self.followers[gram[:-1]][gram[-1]] = count
                shorter[gram[1:]] += count if gram[:2] == (START, START) else 1
            counts = shorter
        self.totals = {context: sum(found.values()) for context, found in self.followers.items()}
        self.columns = {word: at for at, word in enumerate(self.followers[()])}
        self.unigrams = np.array([self.probability((word,)) for word in self.columns])

    def probability(self, gram: Gram) -> float:
        chance, word = 1 / (len(self.followers[()]) + 1), gram[-1]
        for context in (gram[at:-1] for at in reversed(range(len(gram)))):
            if found := self.followers.get(context):
                kept = max(found.get(word, 0) - DISCOUNT, 0)
                chance = (kept + DISCOUNT * len(found) * chance) / self.totals[context]
        return chance

    def fill(self, before: list[str], after: list[str]) -> str:
        def likelihood(word: str) -> float:
            return math.prod(map(self.probability, trigrams([*before, word, *after])))

        return max(CHOICES, key=likelihood)

    def rank(self, gram: Gram) -> float:
        """The place of the trigram's last word among all that could follow the other two."""
        if gram[-1] not in self.columns:
            return math.inf
        chances = self.unigrams.copy()
        for context in (gram[1:2], gram[:2]):
            if found := self.followers.get(context):
                chances *= DISCOUNT * len(found) / self.totals[context]
                kept = np.fromiter(found.values(), float) - DISCOUNT
                chances[[self.columns[word] for word in found]] += kept / self.totals[context]
        chances[self.columns[END]] = 0  # The end of a line is never asked for.
        return int((chances >= chances[self.columns[gram[-1]]]).sum())

    def evaluate(self, lines: Sequence[list[str]]) -> dict[str, float]:
        hits = [
            self.fill(line[at - 2 : at], line[at + 1 : at + 3]) == word
            for line in ([START, START, *line, END] for line in lines)
            for at, word in enumerate(line)
            if word in CHOICES
        ]
        grams = [gram for line in lines for gram in trigrams([START, START, *line])]
        ranks = np.array(list(map(self.rank, grams[:: math.ceil(len(grams) / SCORED_TOKENS)])))
        tops = {f"next_top{k}": float(np.mean(ranks <= k)) for k in (1, 5)}
        return {"accuracy": float(np.mean(hits)), **tops}


def trigrams(tokens: list[str]) -> Iterator[Gram]:
    return zip(tokens, tokens[1:], tokens[2:], strict=False)


def tokenized(lines: Sequence[str]) -> list[list[str]]:
    tokenizer = Tokenizer(fold_digits=False)
    return [tokenizer.normalize(tokenizer.tokens(line)) for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--lines", type=int, default=40_000)
    options = parser.parse_args()
    with lzma.open(options.data / "unlabelled/news-1bw.txt.xz", "rt", encoding="utf-8") as text:
        lines = list(islice(filter(str.strip, text), options.lines + TEST_LINES))
    train, test = lines[:-TEST_LINES], lines[-TEST_LINES:]
    settings = {"model.choices": CHOICES}

    def report(name: str, seconds: float, scores: dict[str, float]) -> None:
        shown = " | ".join(f"{scores[key]:.1%}" for key in ("accuracy", "next_top1", "next_top5"))
        print(f"| {name} | {shown} | {seconds:.1f} |", flush=True)

    print("| Model | Blank accuracy | Next word, top 1 | Next word, top 5 | CPU s |")
    print("|---|--:|--:|--:|--:|")
    for name, own in [("built-in dictionary", False), ("dictionary from the same text", True)]:
        started = time.process_time()
        dictionary = AttributeDictionary.build(tokenized(train)) if own else None
        cloze = Cloze(dictionary=dictionary, settings=settings).fit(train)
        seconds, shown = time.process_time() - started, cloze.model.describe()
        won = f"{len(shown['terms'])} terms, {shown['untested']} untested"
        report(f"`cloze`, {name} ({won})", seconds, cloze.evaluate(test))
    started = time.process_time()
    peer = Trigrams(tokenized(train))
    report("Kneser-Ney trigrams", time.process_time() - started, peer.evaluate(tokenized(test)))


if __name__ == "__main__":
    main()

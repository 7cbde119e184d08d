"""What `auction select` saves: labelling the anatomy corpus in its order, against at random.

    python benchmarks/selection.py --data DATA [--seeds 3]

DATA holds anatomy/train.conll, whose tags are revealed as sentences are picked, and test.conll.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np

from auction_core.text import Corpus, Tagger, read_conll

STEP, ROUNDS = 4_000, 6
"""Tokens that are labelled in each round. The first round is random."""
RANDOM_BUDGETS = (12_000, 24_000, 36_000)


def within(corpus: Corpus, order: list[int], tokens: int) -> list[int]:
    """The leading sentences of `order` that hold at most so many tokens."""
    totals = np.cumsum([len(corpus[at]) for at in order])
    return order[: np.searchsorted(totals, tokens, "right")]


def fitted(corpus: Corpus, chosen: list[int], seed: int) -> Tagger:
    sentences = [corpus[at] for at in chosen]
    tagger = Tagger("ner", settings={"auction.seed": seed})
    return tagger.fit([item.tokens for item in sentences], [item.tags or [] for item in sentences])


def curves(train: Corpus, test: Corpus, seed: int) -> dict[tuple[str, int], float]:
    """Test F1 by the way of choosing and the number of labelled tokens."""
    order, found = np.random.default_rng(seed).permutation(len(train)).tolist(), {}
    for budget in RANDOM_BUDGETS:
        tagger = fitted(train, within(train, order, budget), seed)
        found["random", budget] = tagger.evaluate(test)["f1"]
    chosen = within(train, order, STEP)
    tagger = fitted(train, chosen, seed)
    for budget in range(2 * STEP, ROUNDS * STEP + 1, STEP):
        pool = sorted(set(order) - set(chosen))
        picked = tagger.select([train[at].tokens for at in pool], len(pool))
        chosen = within(train, chosen + [pool[record["index"]] for record in picked], budget)
        tagger = fitted(train, chosen, seed)
        found["select", budget] = tagger.evaluate(test)["f1"]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    train, test = (read_conll(options.data / f"anatomy/{name}.conll") for name in ("train", "test"))
    runs = []
    for seed in range(options.seeds):
        runs.append(curves(train, test, seed))
        print(f"seed {seed}:", *(f"{100 * score:.1f}" for score in runs[-1].values()), flush=True)
    print("| Chosen by | Labelled tokens | Mean F1 | Each seed |\n|---|---|---|---|")
    for way, budget in runs[0]:
        each = [100 * run[way, budget] for run in runs]
        print(
            f"| {way} | {budget:,} | {np.mean(each):.1f} | {', '.join(f'{v:.1f}' for v in each)} |"
        )


if __name__ == "__main__":
    main()

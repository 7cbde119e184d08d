"""Scores for predicted tags. Those for spans are conlleval's."""

import warnings
from collections.abc import Collection, Sequence

import numpy as np

from auction_core._api.errors import AuctionWarning
from auction_core._formats.text.schemes import Span


def span_scores(
    gold: Sequence[Span], predicted: Sequence[Span], dropped: Sequence[Span] = ()
) -> dict[str, float]:
    """An entity counts if its label and both its ends are right; a token, if its label is.

    `dropped` are gold spans that could not be aligned with tokens, and each is a miss.
    """
    precision, recall = _rates(set(gold), set(predicted), len(dropped))
    lost = sum(span.end - span.start for span in dropped)
    token_precision, token_recall = _rates(_tokens(gold), _tokens(predicted), lost)
    return {
        "f1": 2 * precision * recall / (precision + recall) if precision else 0.0,
        "precision": precision,
        "recall": recall,
        "token_precision": token_precision,
        "token_recall": token_recall,
    }


def tag_scores(
    gold: Sequence[str], predicted: Sequence[str], chances: np.ndarray
) -> dict[str, float]:
    """For labels that are not spans. `chances` holds the probability of each gold label."""
    right = sum(a == b for a, b in zip(gold, predicted, strict=True))
    log_loss = -np.log(np.maximum(chances, 1e-15)).mean()
    return {"accuracy": right / len(gold), "log_loss": float(log_loss)}


def warn_of_unseen(labels: Collection[str], known: Collection[str]) -> None:
    if unseen := sorted(set(labels) - set(known)):
        names = ", ".join(unseen[:20])
        message = f"training never saw these labels, so each counts as a miss: {names}"
        warnings.warn(message, AuctionWarning, stacklevel=2)


def _tokens(spans: Sequence[Span]) -> set[tuple[int, str]]:
    return {(token, span.label) for span in spans for token in range(span.start, span.end)}


def _rates(gold: set, predicted: set, missed: int) -> tuple[float, float]:
    right = len(gold & predicted)
    return right / max(len(predicted), 1), right / max(len(gold) + missed, 1)

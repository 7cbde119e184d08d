"""Scores for predicted tags. Those for spans are conlleval's."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionWarning, DataError
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.schemes import Span
from auction_core._formats.text.unlabelled import scorable
from auction_core._tasks.scores import Scores, label_scores, rates
from auction_core._tasks.tagging.decoder import UNSURE, Decoder
from auction_core._tasks.tagging.mistakes import mistakes


@dataclass
class Tally:
    """Counts that add up over the chunks of a text."""

    right: Counter[str] = field(default_factory=Counter)
    found: Counter[str] = field(default_factory=Counter)
    given: Counter[str] = field(default_factory=Counter)
    """These three are of spans, by label."""
    tokens: np.ndarray = field(default_factory=lambda: np.zeros(3, int))
    """How many tokens are right, found and given."""
    asked: Counter[str] = field(default_factory=Counter)
    """`given`, with what the model abstained on."""
    loss: float = 0.0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: own + vars(other)[name] for name, own in vars(self).items()})

    def scores(self, decoder: Decoder, errors: dict[str, Any] | None = None) -> Scores:
        _warn_of_unseen(self.asked, decoder.tagset.labels)
        sides, asked = (self.right, self.found, self.given), max(self.asked.total(), 1)
        right, found, given = (side.total() for side in sides)
        if decoder.tagset.spans:
            overall = _span_rates((right, found, given), self.tokens.tolist())
        else:
            overall = {"accuracy": right / max(given, 1), "log_loss": self.loss / asked}
        overall |= {"coverage": given / asked} if decoder.abstain else {}
        return Scores(overall, labels=label_scores(*sides), errors=errors)


def evaluate(decoder: Decoder, corpus: Corpus) -> Scores:
    counts, spans = _judged(decoder, corpus)
    return counts.scores(decoder, mistakes(corpus, *spans))


def tally(decoder: Decoder, corpus: Corpus) -> Tally:
    return _judged(decoder, corpus)[0]


def _judged(
    decoder: Decoder, corpus: Corpus
) -> tuple[Tally, tuple[list[Span], dict[Span, float], set[Span]]]:
    """The counts, and the spans that are given, found and right.

    What the model abstains on is left out, and `coverage` is the share that remains.
    """
    if not corpus.tags:
        raise DataError("there are no tags to score against")
    if decoder.tagset.spans and corpus.scheme == "plain":
        raise DataError(
            f"the model finds spans, but the tags are labels such as {corpus.tags[0]!r}; "
            "choose another column with --set data.label=COLUMN"
        )
    scores, singles = decoder.scores(corpus), not decoder.tagset.spans
    answers, dropped = dict(decoder.spans(corpus, scores)), corpus.dropped
    tagged = (Span(at, at + 1, tag) for at, tag in enumerate(corpus.tags))
    gold = scorable(corpus, tagged) if singles else corpus.spans()
    asked = _by_label([*gold, *dropped])
    if decoder.abstain:
        unsure = np.zeros(len(corpus.tokens), bool)
        for start, end, label in list(answers):
            if label == UNSURE:
                unsure[start:end] = True
                del answers[Span(start, end, label)]
        gold = [span for span in gold if not unsure[span.start : span.end].any()]
    found = {span: answers[span] for span in scorable(corpus, answers)}
    right = found.keys() & gold
    counts = Tally(_by_label(right), _by_label(found), _by_label([*gold, *dropped]), asked=asked)
    if singles:
        counts.loss = _log_loss(decoder, corpus, scores)
    else:
        counts.tokens += _token_counts(gold, list(found), dropped)
    return counts, ([*gold, *dropped], found, right)


def span_scores(
    gold: Sequence[Span], predicted: Sequence[Span], dropped: Sequence[Span] = ()
) -> dict[str, float]:
    """An entity counts if its label and both its ends are right; a token, if its label is.

    `dropped` are gold spans that could not be aligned with tokens, and each is a miss.
    """
    whole = _counts(set(gold), set(predicted), len(dropped))
    return _span_rates(whole, _token_counts(gold, predicted, dropped))


def _span_rates(spans: Sequence[int], tokens: Sequence[int]) -> dict[str, float]:
    whole, by_token = rates(*spans), rates(*tokens)
    return {
        "f1": whole["f1"],
        **whole,
        "token_precision": by_token["precision"],
        "token_recall": by_token["recall"],
    }


def _log_loss(decoder: Decoder, corpus: Corpus, scores: np.ndarray) -> float:
    """The sum, for labels that are not spans. One that training never saw has no chance."""
    index = {label: at for at, label in enumerate(decoder.tagset.labels)}
    truth = np.array([index.get(tag, -1) for tag in corpus.tags or ()])
    chances = decoder.probabilities(corpus, scores, np.maximum(truth, 0)) * (truth >= 0)
    known = slice(None) if corpus.unlabelled is None else ~corpus.unlabelled
    return float(-np.log(np.maximum(chances[known], 1e-15)).sum())


def _warn_of_unseen(labels: Collection[str], known: Collection[str]) -> None:
    if unseen := sorted(set(labels) - set(known)):
        names = ", ".join(unseen[:20])
        message = f"training never saw these labels, so each counts as a miss: {names}"
        warnings.warn(message, AuctionWarning, stacklevel=2)


def _tokens(spans: Sequence[Span]) -> set[tuple[int, str]]:
    return {(token, span.label) for span in spans for token in range(span.start, span.end)}


def _token_counts(
    gold: Sequence[Span], predicted: Sequence[Span], dropped: Sequence[Span]
) -> tuple[int, int, int]:
    return _counts(_tokens(gold), _tokens(predicted), sum(end - start for start, end, _ in dropped))


def _counts(gold: set, predicted: set, missed: int) -> tuple[int, int, int]:
    return len(gold & predicted), len(predicted), len(gold) + missed


def _by_label(spans: Iterable[Span]) -> Counter[str]:
    return Counter(span.label for span in spans)

"""Scores for predicted tags. Those for spans are conlleval's."""

import warnings
from collections.abc import Collection, Sequence

import numpy as np

from auction_core._api.errors import AuctionWarning, DataError
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.schemes import Span
from auction_core._formats.text.unlabelled import scorable
from auction_core._tasks.scores import Scores, label_scores, rates
from auction_core._tasks.tagging.decoder import UNSURE, Decoder
from auction_core._tasks.tagging.mistakes import mistakes


def evaluate(decoder: Decoder, corpus: Corpus) -> Scores:
    """What the model abstains on is left out, and `coverage` is the share that remains."""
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
    gold, extra = scorable(corpus, tagged) if singles else corpus.spans(), {}
    _warn_of_unseen({span.label for span in gold}, decoder.tagset.labels)
    if decoder.abstain:
        given, unsure = len(gold) + len(dropped), np.zeros(len(corpus.tokens), bool)
        for start, end, label in list(answers):
            if label == UNSURE:
                unsure[start:end] = True
                del answers[Span(start, end, label)]
        gold = [span for span in gold if not unsure[span.start : span.end].any()]
        extra["coverage"] = (len(gold) + len(dropped)) / max(given, 1)
    found = {span: answers[span] for span in scorable(corpus, answers)}
    right = found.keys() & gold
    if singles:
        overall = {"accuracy": len(right) / max(len(gold), 1)}
        overall["log_loss"] = _log_loss(decoder, corpus, scores)
    else:
        overall = span_scores(gold, list(found), dropped)
    sides = right, found, [*gold, *dropped]
    return Scores(
        overall | extra,
        labels=label_scores(*([span.label for span in spans] for spans in sides)),
        errors=mistakes(corpus, [*gold, *dropped], found, right),
    )


def span_scores(
    gold: Sequence[Span], predicted: Sequence[Span], dropped: Sequence[Span] = ()
) -> dict[str, float]:
    """An entity counts if its label and both its ends are right; a token, if its label is.

    `dropped` are gold spans that could not be aligned with tokens, and each is a miss.
    """
    whole = _rates(set(gold), set(predicted), len(dropped))
    lost = sum(span.end - span.start for span in dropped)
    by_token = _rates(_tokens(gold), _tokens(predicted), lost)
    return {
        "f1": whole["f1"],
        **whole,
        "token_precision": by_token["precision"],
        "token_recall": by_token["recall"],
    }


def _log_loss(decoder: Decoder, corpus: Corpus, scores: np.ndarray) -> float:
    """For labels that are not spans. One that training never saw has no chance."""
    index = {label: at for at, label in enumerate(decoder.tagset.labels)}
    truth = np.array([index.get(tag, -1) for tag in corpus.tags or ()])
    chances = decoder.probabilities(corpus, scores, np.maximum(truth, 0)) * (truth >= 0)
    known = slice(None) if corpus.unlabelled is None else ~corpus.unlabelled
    return float(-np.log(np.maximum(chances[known], 1e-15)).mean())


def _warn_of_unseen(labels: Collection[str], known: Collection[str]) -> None:
    if unseen := sorted(set(labels) - set(known)):
        names = ", ".join(unseen[:20])
        message = f"training never saw these labels, so each counts as a miss: {names}"
        warnings.warn(message, AuctionWarning, stacklevel=2)


def _tokens(spans: Sequence[Span]) -> set[tuple[int, str]]:
    return {(token, span.label) for span in spans for token in range(span.start, span.end)}


def _rates(gold: set, predicted: set, missed: int) -> dict[str, float]:
    return rates(len(gold & predicted), len(predicted), len(gold) + missed)

"""Profiles and assessments of taggers."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence

import numpy as np

from auction_core._api.disclosure import showable
from auction_core._arrays import take
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.schemes import Span
from auction_core._formats.text.unlabelled import scorable
from auction_core._model.profile import CalibrationCurve
from auction_core._model.record import Record
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.table import Table
from auction_core._report.contents import Assessment, Confusions, MarkedSentence, MarkedSpan
from auction_core._tasks.reporting import tallies
from auction_core._tasks.reporting.profile import SAMPLE_ROWS, with_profile
from auction_core._tasks.tagging import inputs
from auction_core._tasks.tagging.decoder import Decoder

_PASSAGES = 12  # that are right, and as many that are wrong
_PASSAGE_TOKENS = 60


def profiled(record: Record, sample: Corpus, training: Table) -> Record:
    """A new model's record, with its profile on a sample of the training text."""
    decoder = Decoder(record)

    def calibration() -> CalibrationCurve:
        return _calibration(decoder, dict(decoder.spans(sample)), _gold(decoder, sample))

    words = None
    if training.originals is not None:
        texts = (take(training[name], None) for name in training.names)
        words = set[str]().union(*(showable(text, training.originals) for text in texts))
    return with_profile(record, Evaluator(inputs.as_table(sample)), None, calibration, words)


def assess(decoder: Decoder, corpus: Corpus, overall: Mapping[str, float]) -> Assessment:
    found, gold = dict(decoder.spans(corpus)), _gold(decoder, corpus)
    found, gold = {s: found[s] for s in scorable(corpus, found)}, set(scorable(corpus, gold))
    return Assessment(
        size=f"{len(corpus.tokens):,} tokens",
        scores=overall,
        calibration=_calibration(decoder, found, gold),
        confusions=_confusions(found, gold, corpus.dropped, spans=decoder.tagset.spans),
        passages=_passages(corpus, found, gold),
    )


def sampled(sentences: np.ndarray, documents: np.ndarray | None, tokens: int) -> np.ndarray:
    """The numbers of the sentences to profile on, given where sentences and documents start.

    They make whole documents from across the text, unless those are long or unmarked.
    """
    step = -(-tokens // SAMPLE_ROWS)
    if documents is None or len(documents) < 4 * step:
        return np.arange(0, len(sentences), step)
    return np.flatnonzero((np.searchsorted(documents, sentences, "right") - 1) % step == 0)


def _gold(decoder: Decoder, corpus: Corpus) -> set[Span]:
    if decoder.tagset.spans:
        return set(corpus.spans())
    return {Span(at, at + 1, tag) for at, tag in enumerate(corpus.tags or ())}


def _calibration(
    decoder: Decoder, found: Mapping[Span, float], gold: set[Span]
) -> CalibrationCurve:
    what = "entity" if decoder.tagset.spans else "tag"
    chances, right = np.array([*found.values()]), np.array([span in gold for span in found])
    axes = f"probability of the predicted {what}", "share that is right"
    return tallies.calibration_of_chances(chances, right, None, axes=axes)


def _confusions(
    found: Mapping[Span, float], gold: set[Span], dropped: Sequence[Span], *, spans: bool
) -> Confusions:
    """Entities are paired by their two ends. One that the reader dropped is a miss."""
    truth, called = ({span[:2]: span.label for span in side} for side in (gold, found))
    places = list(truth.keys() | called.keys())
    return tallies.confusions_of(
        [*map(truth.get, places), *(span.label for span in dropped)],
        [*map(called.get, places), *(None for _ in dropped)],
        spans=spans,
    )


def _passages(corpus: Corpus, found: Mapping[Span, float], gold: set[Span]) -> list[MarkedSentence]:
    """Sentences spread evenly over those that have marks and are right, then over the wrong."""
    bounds, agreed = inputs.bounds_of(corpus), gold & found.keys()

    def firsts(spans: set[Span]) -> dict[int, int]:
        starts = sorted((span.start for span in spans), reverse=True)
        return dict(
            zip((np.searchsorted(bounds, starts, "right") - 1).tolist(), starts, strict=True)
        )

    wrong = firsts((gold | found.keys()) - agreed)
    right = {at: start for at, start in firsts(agreed).items() if at not in wrong}
    ours, theirs, passages = sorted(found), sorted(gold), []
    for chosen in (right, wrong):
        for at in sorted(chosen)[:: len(chosen) // _PASSAGES or 1][:_PASSAGES]:
            # A very long sentence is cut down to the tokens around the mark that it is shown for.
            start = max(bounds[at], min(chosen[at] - 10, bounds[at + 1] - _PASSAGE_TOKENS))
            window = range(start, min(bounds[at + 1], start + _PASSAGE_TOKENS))
            predicted = _pieces(corpus.tokens, window, ours, agreed, found)
            given = _pieces(corpus.tokens, window, theirs, agreed, {}) if at in wrong else None
            passages.append(MarkedSentence(predicted, given))
    return passages


def _pieces(
    tokens: list[str],
    window: range,
    spans: list[Span],
    agreed: set[Span],
    chances: Mapping[Span, float],
) -> list[MarkedSpan]:
    """The tokens of `window`, cut at the ends of the sorted `spans` that start in it."""
    pieces, done = [], window.start
    for span in spans[bisect_left(spans, (window.start,)) : bisect_left(spans, (window.stop,))]:
        pieces.append(MarkedSpan(" ".join(tokens[done : span.start])))
        text = " ".join(tokens[span.start : (done := span.end)])
        pieces.append(MarkedSpan(text, span.label, span in agreed, chances.get(span)))
    pieces.append(MarkedSpan(" ".join(tokens[done : window.stop])))
    return [piece for piece in pieces if piece.text]

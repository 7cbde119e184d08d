"""Picks the sentences that a chain meets only late, so that they can calibrate it first."""

import numpy as np

from auction_core._stats.chain.batches import UNSEEN
from auction_core._tasks.tagging.inputs import WORD
from auction_core._tasks.tagging.text import Text

_FEWEST_TOKENS, _MOST_TOKENS = 1_500, 12_000
_LEAST_OVERLAP = 0.5


def late_tokens(text: Text) -> np.ndarray:
    """For each token: 0, or 1 if it is late, or UNSEEN if only late sentences have its word.

    They are the last sentences, since new text differs from the old as later text does from
    earlier. If the text seems to be sorted by label, they are spread evenly over it instead.
    """
    # More than an eighth costs accuracy, but a calibration needs some entities to go on.
    most = min(max(text.size / 8, _FEWEST_TOKENS), text.size / 4, _MOST_TOKENS)
    starts = text.sentence_starts
    lengths = np.diff(starts, append=text.size)
    late = np.repeat(text.size - starts <= most, lengths)
    if _overlap(text, late) < _LEAST_OVERLAP:
        step = round(text.size / most)
        late = np.repeat(np.arange(len(starts)) % step == step - 1, lengths)
    words = text.recased(str.lower).columns[WORD]
    forms = np.unique(words.levels, return_inverse=True)[1]
    met = np.isin(forms, forms[np.unique(words.codes[~late])])
    return np.where(met[words.codes], late, np.int8(UNSEEN))


def _overlap(text: Text, late: np.ndarray) -> float:
    """The share of their labels that the late tokens and the others have in common."""
    count, first = len(text.tagset.names), int(text.tagset.spans)
    classes = text.tagset.class_of_each(np.arange(count))
    by_state = (np.bincount(text.states[rows], minlength=count) for rows in (late, ~late))
    sizes = [np.bincount(classes, own)[first:] for own in by_state]
    return float(np.minimum(*(own / max(own.sum(), 1) for own in sizes)).sum())

"""What the other mentions of a word in its document look like."""

from collections.abc import Sequence

import numpy as np

from auction_core import Feature, Featurizer, Group, Transform, View
from featurizers.tokens.indicators import Form


class MentionIds(Transform):
    """A number for each distinct word of each document."""

    kind = "mention_ids.v1"

    def apply(self, words: np.ndarray, documents: np.ndarray) -> np.ndarray:
        items = words.tolist()
        numbers = {word: number for number, word in enumerate(dict.fromkeys(items))}
        codes = np.fromiter(map(numbers.__getitem__, items), np.int64, len(items))
        return np.unique(documents * len(numbers) + codes, return_inverse=True)[1]


class OtherMentions(Transform):
    """The mean of the other rows that have this row's id, or zero if there are none."""

    kind = "other_mentions.v1"
    linear = True

    def apply(self, x: np.ndarray, ids: np.ndarray) -> np.ndarray:
        from featurizers.tokens._loops import as_floats, mean_of_others

        return mean_of_others(as_floats(x), ids)

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return inputs[0].width

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"elsewhere({inputs[0].name})"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return self.describe([inputs[0][index]])


def other_mentions(view: View, feature: Feature, *, column: str = "word") -> Feature:
    """The feature's mean over the document's other rows that have this row's word, in any case."""
    ids = MentionIds().of(Form(form="lower").of(view.column(column)), view.documents)
    return OtherMentions().of(feature, ids)


class Mentions(Featurizer):
    """A group's mean over the other mentions of the same word, in any case, in the document."""

    kind = "mentions"
    group: Group
    """The group to average."""
    column: str = "word"
    """The column of words."""

    def features(self, view: View) -> list[Feature]:
        return [other_mentions(view, item, column=self.column) for item in view.group(self.group)]


COMPONENTS = (Mentions, MentionIds, OtherMentions)

"""Weights of their own for sentences whose letter case says nothing."""

from auction_core import Feature, Featurizer, Group, View
from auction_core.transforms import Letters, Split, Uncased


class ByCase(Featurizer):
    """A group with two sets of columns: for sentences in mixed case, and for those in one case."""

    kind = "by_case"
    group: Group
    """The group whose meaning depends on letter case, such as shapes."""
    column: str = "word"
    """The column of words."""

    def features(self, view: View) -> list[Feature]:
        uncased = Uncased().of(Letters().of(view.column(self.column)), view.sequences)
        return [Split().of(feature, uncased) for feature in view.group(self.group)]


COMPONENTS = (ByCase,)

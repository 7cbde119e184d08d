"""The expert that offers whole groups to a learner."""

from auction_core import Expert, Feature, Groups, Learner, Ridge, View
from experts._offers import features_of


class Learned(Expert):
    """Offer what a learner makes of each group, as one candidate with one test."""

    kind = "learned"
    group: Groups
    """A group, or a list of groups in the order to offer them."""
    learner: Learner = Ridge()
    """A learner's kind, or `{use: KIND, options: {...}}`."""
    together: bool = False
    """Offer all the groups as one candidate."""

    def start(self, view: View) -> list[Feature]:
        parts = [self.group] if self.together else [(name,) for name in self.group]
        method = self.learner.kind.rpartition(".")[2]
        return [
            self.learner.of(*features).named(f"{method}({', '.join(names)})")
            for names in parts
            if (features := features_of(view, names))
        ]


COMPONENTS = (Learned,)

"""The experts that offer a model of all the columns at once, for effects too weak to pass alone."""

from pydantic import PositiveInt

from auction_core import DenseRidge, Expert, Feature, Forest, Groups, View
from experts._offers import features_of


class AllColumns(Expert):
    """Offer a ridge regression on all the columns, as one candidate."""

    kind = "dense_ridge"
    group: Groups
    """The group, or a list of groups."""

    def start(self, view: View) -> list[Feature]:
        offer = self._learner().on(view, features_of(view, self.group))
        if offer is None or sum(item.width for item in offer.inputs) < 2:
            return []
        return [offer]

    def _learner(self) -> DenseRidge | Forest:
        return DenseRidge()


class RandomTrees(AllColumns):
    """Offer a forest of extremely randomised trees on all the columns, as one candidate."""

    kind = "forest"
    trees: PositiveInt = 30
    """The trees in each of the five bagged fits. Many classes get fewer."""

    def _learner(self) -> Forest:
        return Forest(trees=self.trees)


COMPONENTS = (AllColumns, RandomTrees)

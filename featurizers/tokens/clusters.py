"""Word classes: indicators of the k-means centre nearest to a latent state."""

from pydantic import Field, PositiveInt

from auction_core import Feature, Featurizer, Group, View
from auction_core.transforms import NearestCentre
from featurizers._clustering import distinct_rows, k_means

_SAMPLE_ROWS = 100_000


class Classes(Featurizer):
    """For each block of a group, indicators of its k-means classes, the most populous first."""

    kind = "classes"
    group: Group
    """The group whose blocks to cluster."""
    sizes: tuple[PositiveInt, ...] = Field(default=(100, 500), min_length=1)
    """The number of classes at each level of detail."""

    def features(self, view: View) -> list[Feature]:
        rows = view.sample(_SAMPLE_ROWS)
        blocks = []
        for feature in view.group(self.group):
            points = distinct_rows(
                view.values(feature, rows=rows).reshape(len(rows), -1), rng=view.rng
            )
            for size in sorted({min(size, len(points) // 4) for size in self.sizes} - {0}):
                centres, _ = k_means(points, size, rng=view.rng)
                blocks.append(NearestCentre(centres=centres).of(feature))
        return blocks


COMPONENTS = (Classes,)

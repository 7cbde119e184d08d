"""The source expert that offers a basis of a reproducing-kernel Hilbert space."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import Field

from auction_core import Expert, Feature, Groups, Sql, Transform, View
from experts._offers import abridged, features_of
from experts._pieces import roundest
from featurizers import distinct_rows, k_means

_SAMPLE_ROWS = 20_000
_MOST_NAMED = 3


class Gaussians(Transform):
    """`exp(-|x * scale - centre|^2)` for each centre, with x the inputs side by side."""

    kind = "gaussians.v1"
    rowwise = True
    centres: np.ndarray
    scale: np.ndarray
    first: int = 0
    """The number of the first centre, for its name."""

    def apply(self, *columns: np.ndarray) -> np.ndarray:
        # Single columns are copied far more quickly end to end than side by side.
        single = all(column.ndim == 1 for column in columns)
        points = (np.array(columns).T if single else np.column_stack(columns)) * self.scale
        closeness = points @ (2 * self.centres.T)
        closeness -= np.square(self.centres).sum(axis=1)
        closeness -= np.einsum("ij,ij->i", points, points)[:, None]
        return np.exp(np.clip(closeness, -30, 0, out=closeness), out=closeness)

    def to_sql(self, sql: Sql, *columns: Any) -> Any:
        inputs = sql.columns(*columns)
        scales = np.broadcast_to(self.scale, len(inputs)).tolist()
        points = [sql.keep(x * scale) for x, scale in zip(inputs, scales, strict=True)]
        size = sql.keep(sql.sum(x * x for x in points))
        closeness = (
            sql.sum([sql.dot(points, 2 * centre), -np.square(centre).sum(), -size])
            for centre in self.centres
        )
        return [sql.call("EXP", sql.clip(each, -30.0, 0.0)) for each in closeness]

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.centres)

    def describe(self, inputs: Sequence[Feature]) -> str:
        last = self.first + len(self.centres) - 1
        span = f"{self.first}..{last}" if last > self.first else self.first
        return f"kernel({abridged(inputs)})#{span}"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return f"kernel({abridged(inputs)})#{self.first + index}"

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        return self.centres.shape[1:] == self.scale.shape == (sum(item.width for item in inputs),)


class Kernel(Expert):
    """Offer Gaussian kernels around k-means centres of a group, the most populous first."""

    kind = "kernel"
    group: Groups
    """The group, or a list of groups, whose columns together make the space."""
    centers: int = Field(default=100, ge=1)
    """How many kernels."""
    bandwidth: float = Field(default=1.0, gt=0)
    """A kernel's standard deviation, in typical distances from a row to its nearest centre."""
    standardize: bool = True
    """Give every column the same spread first. Latent states are better left as they are."""
    bundle: int = Field(default=1, ge=1)
    """How many kernels to offer as one candidate."""

    def start(self, view: View) -> Iterator[Feature]:
        return kernels(view, features_of(view, self.group), self)


def kernels(view: View, features: Sequence[Feature], options: Kernel) -> Iterator[Feature]:
    """Kernels on the readable `features`. `options.group` plays no part."""
    if not (features := [feature for feature in features if not feature.uses_fit]):
        return
    rows = view.sample(_SAMPLE_ROWS)
    points = np.column_stack([view.values(feature, rows=rows) for feature in features])
    spread = points.std(axis=0) if options.standardize else np.ones_like(points[0], np.float32)
    scale = 1 / np.where(spread > 0, spread, 1)
    points = distinct_rows(points, rng=view.rng) * scale
    if (count := min(options.centers, len(points) // 2)) < 1:
        return
    centres, typical = k_means(points, count, rng=view.rng)
    stretch = float(1 / (options.bandwidth * np.sqrt(2 * max(typical, 1e-12))))
    for first in range(0, count, options.bundle):
        some = centres[first : first + options.bundle] * stretch
        yield Gaussians(centres=some, scale=scale * stretch, first=first).of(*features)


def named_by_centre(kernel: Feature) -> Feature:
    """A single kernel on single columns, named as a bump is, by its first few columns."""
    fields = dict(kernel.transform)
    centres, widths = fields["centres"][0] / fields["scale"], np.sqrt(0.5) / fields["scale"]
    parts = [
        f"{item.name} = {roundest(centre - width / 50, centre + width / 50):g} ± {width:.2g}"
        for item, centre, width in zip(kernel.inputs[:_MOST_NAMED], centres, widths, strict=False)
    ]
    more = len(kernel.inputs) - _MOST_NAMED
    return kernel.named(f"near({', '.join(parts + [f'{more} more'] * (more > 0))})")


COMPONENTS = (Kernel, Gaussians)

"""What a task asks of the auction, and the checks on it before any work."""

import hashlib
import warnings
from dataclasses import dataclass

import numpy as np

from auction_core._api.errors import AuctionWarning
from auction_core._api.family import Family
from auction_core._api.feature import Feature
from auction_core._api.response import Response
from auction_core._distributed.holders import Holder
from auction_core._distributed.rowwise import by_part, numbered
from auction_core._distributed.whole import Whole
from auction_core._recipes.table import Table
from auction_core._runtime.memory import require
from auction_core._stats.regression import Sample

_FEW_CLUSTERS = 30


@dataclass(frozen=True)
class Stretched:
    """A text in stretches of whole documents, each of them an Evaluator."""

    stretches: Holder
    sample_rows: np.ndarray
    """The rows of the Dataset's Table, rising."""
    digest: str
    """Stands for the rows that the sample lacks, in a checkpoint."""


@dataclass(frozen=True)
class Dataset:
    table: Table
    family: Family
    response: Response
    """If it has labels, every one of them occurs."""
    dtype: type = np.float64
    whole: Whole | None = None
    """If the rows lie in parts. `table` and `response` are then those of a sample."""
    stretched: Stretched | None = None
    """If the rows are tokens. `table` may then be a sample, but `response` is of them all."""
    locked: tuple[Feature, ...] = ()
    """The terms of a saved model, which the auction starts with."""
    copied_rows: int = 0
    """How many of the Table's last rows repeat earlier ones."""

    def is_drawn_from_stretches(self, sample: int | None) -> bool:
        return bool(self.stretched and sample and len(self.response.values) > sample)

    def clusters(self) -> np.ndarray | None:
        return _numbered(self.all_responses.clusters)

    @property
    def all_responses(self) -> Response:
        return self.whole.response if self.whole else self.response

    def check_memory(self, sample: int | None) -> None:
        """A fit holds about 16 arrays of rows by classes; with a sample, 6 on all the rows."""
        rows, classes = self.table.rows, self.family.width(self.response)
        drawn = min(rows, sample or rows) if self.family.classes else rows
        rows = drawn if self.is_drawn_from_stretches(sample) else rows
        size = classes * (6 * rows + 10 * drawn) * np.dtype(self.dtype).itemsize
        what = f"a fit to {rows:,} rows" + f" and {classes:,} classes" * (classes > 1)
        require(size, what, "lower auction.sample, or use fewer rows or classes")

    def sample(self) -> Sample:
        """All the rows, as a regression takes them."""
        response, family = self.all_responses, self.family
        return Sample(
            y=family.encode(response, self.dtype),
            weights=None if response.weights is None else response.shares.astype(self.dtype),
            clusters=self.clusters(),
            crossed=_numbered(response.crossed),
            entities=response.entities,
            places=response.places,
            width=family.width(response),
        )

    def fingerprint(self) -> str:
        """A digest of the data, so that a checkpoint is never resumed on other data."""
        parts = self.whole or self.stretched
        digest, response = hashlib.sha256(parts.digest.encode() if parts else b""), self.response
        columns = [self.table[name] for name in self.table.all_names]
        columns += [response.offset, response.events, response.strata, response.crossed]
        for values in (response.values, response.weights, response.clusters, *columns):
            if values is None:
                continue
            if not isinstance(values, np.ndarray):
                values = np.concatenate([values.tocsr().data, values.tocsr().indices])
            digest.update(
                ascii(values.tolist()).encode() if values.dtype == object else values.tobytes()
            )
        return digest.hexdigest()


def _numbered(clusters: np.ndarray | None) -> np.ndarray | None:
    if clusters is None:
        return None
    numbers = numbered(clusters)
    counts, largest = zip(*by_part(_count_and_largest, numbers), strict=True)
    _warn_if_few(sum(counts), max(largest) / len(numbers))
    return numbers


def _count_and_largest(numbers: np.ndarray) -> tuple[int, int]:
    sizes = np.bincount(numbers)
    return len(sizes), sizes.max()


def _warn_if_few(count: int, share: float) -> None:
    """The statistic cannot exceed about the square root of the number of clusters."""
    if count <= _FEW_CLUSTERS:
        cause = f"there are only {count} clusters"
    elif share > 0.25:
        cause = f"one cluster holds {share:.0%} of the rows"
    else:
        return
    message = f"{cause}, so the test has little power and few terms or none will be accepted"
    warnings.warn(message, AuctionWarning, stacklevel=2)

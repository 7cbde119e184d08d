"""The scavengers that look for a subspace in the features that were refused, or accepted."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import numpy as np
from pydantic import Field, PositiveInt

from auction_core import Expert, Feature, Groups, Verdict, View
from experts._offers import features_of
from experts._pieces import PieceIndex, factors_of, is_simple, root_of, single_columns, terms_of
from experts.kernel import Kernel, kernels, named_by_centre
from experts.pca import principal_components

_SAMPLE_ROWS = 2_000
_MOST_COMPANIONS = 1_000


class _Gatherer(Expert):
    """Collects features from verdicts, and offers something made of them as their number grows."""

    source: Literal["refused", "accepted"] = "refused"
    """Whether to collect features that were refused, or those in accepted terms."""
    limit: int = Field(default=200, ge=2)
    """The most columns to collect."""
    growth: float = Field(default=2.0, gt=1)
    """Offer again once there are this many times as many as there were the last time."""

    @property
    def heeds_refusals(self) -> bool:
        return self.source == "refused"

    def react(self, view: View, verdict: Verdict) -> Iterable[Feature]:
        gathered: dict[Feature, None] = view.state.setdefault("gathered", {})
        if verdict.accepted != (self.source == "accepted") or len(gathered) >= self.limit:
            return ()
        before = len(gathered)
        offered = list(terms_of(verdict)) if verdict.group else verdict.features
        for term in single_columns(offered, self.limit - before):
            factors = factors_of(term) if verdict.accepted else [term]
            gathered.update(dict.fromkeys(root_of(item) for item in factors if is_simple(item)))
        due = min(self.growth * view.state.get("used", 1), self.limit)
        if len(gathered) == before or len(gathered) < max(due, 2):
            return ()
        view.state["used"] = len(gathered)
        return self._when_drawn(view)

    def _when_drawn(self, view: View) -> Iterator[Feature]:
        """By the time this expert can bid there may be more, and only the newest set is used."""
        gathered = view.state["gathered"]
        if view.state.get("offered") != len(gathered):
            view.state["offered"] = len(gathered)
            pieces = PieceIndex(view)
            yield from self._offers(view, [pieces.form(root) for root in gathered])

    def _offers(self, view: View, features: list[Feature]) -> Iterable[Feature]:
        raise NotImplementedError


class PcaScavenger(_Gatherer):
    """Offer principal components of refused features, which pool effects too weak to pass alone."""

    kind = "pca_scavenger"
    components: PositiveInt = 3
    """How many components to offer each time."""

    def _offers(self, view: View, features: list[Feature]) -> Iterable[Feature]:
        return principal_components(view, features, self.components) or ()


class KernelScavenger(_Gatherer):
    """Offer Gaussian kernels in the space of the refused numeric features, or of accepted ones."""

    kind = "kernel_scavenger"
    limit: int = Field(default=8, ge=2)
    """The most columns to collect. Distances say little in many dimensions."""
    centers: PositiveInt = 50
    """How many kernels to offer each time."""
    bandwidth: float = Field(default=0.8, gt=0)
    """A kernel's standard deviation, in typical distances from a row to its nearest centre."""

    companions: Groups | None = None
    """Groups from which to add the features that those collected explain at least half of. Such
    features measure the same things, so with them distances are less noisy."""
    named: bool = False
    """Name a kernel by where its centre lies, not by its number."""

    def _offers(self, view: View, features: list[Feature]) -> Iterable[Feature]:
        if len(features := list(filter(PieceIndex(view).is_graded, features))) < 2:
            return ()
        if self.companions:
            features = (features + _companions(view, features, self.companions))[: self.limit]
        # No kernel can be held to a direction.
        features = [item for item in features if root_of(item).name not in view.monotone]
        options = Kernel(group=("",), centers=self.centers, bandwidth=self.bandwidth)
        found = kernels(view, features, options)
        return map(named_by_centre, found) if self.named else found


def _companions(view: View, features: list[Feature], groups: Sequence[str]) -> list[Feature]:
    """The groups' other features whose R^2 on `features` is high, the highest first."""
    pieces, rows = PieceIndex(view), view.sample(_SAMPLE_ROWS)
    roots = filter(pieces.is_graded, single_columns(features_of(view, groups), _MOST_COMPANIONS))
    if not (others := [form for form in map(pieces.form, roots) if form not in features]):
        return []
    known, rest = (
        np.column_stack([view.values(item, rows=rows) for item in some]).astype(float)
        for some in (features, others)
    )
    rest -= rest.mean(axis=0)
    basis = np.linalg.qr(known - known.mean(axis=0))[0]
    shares = np.square(basis.T @ rest).sum(axis=0) / np.square(rest).sum(axis=0).clip(1e-300)
    return [others[at] for at in np.argsort(-shares, kind="stable") if shares[at] >= 0.5]


COMPONENTS = (PcaScavenger, KernelScavenger)

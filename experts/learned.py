"""The expert that offers whole groups to a learner."""

from collections.abc import Iterator
from typing import Literal

from pydantic import PositiveInt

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
    apart: bool = False
    """Offer each block as a candidate of its own."""
    bundle: PositiveInt | Literal["whole"] = "whole"
    """How many columns of each block go into one candidate."""
    limit: PositiveInt | None = None
    """Use only so many leading columns of each block."""

    def start(self, view: View) -> list[Feature]:
        parts = [self.group] if self.together else [(name,) for name in self.group]
        method = self.learner.kind.rpartition(".")[2]
        groups = [(", ".join(names), features_of(view, names)) for names in parts]
        if self.apart:
            groups = [(block.name, [block]) for _, blocks in groups for block in blocks]
        return [
            self.learner.of(*features).named(f"{method}({title}){columns}")
            for title, blocks in groups
            for columns, features in self._bundles([block[: self.limit] for block in blocks])
        ]

    def _bundles(self, blocks: list[Feature]) -> Iterator[tuple[str, list[Feature]]]:
        widest = max((block.width for block in blocks), default=0)
        step = max(widest, 1) if self.bundle == "whole" else self.bundle
        for first in range(0, widest, step):
            stop = min(first + step, widest)
            picked = [block[first:stop] for block in blocks if block.width > first]
            yield f"#{first}..{stop - 1}" * (step < widest), picked


COMPONENTS = (Learned,)

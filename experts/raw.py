"""The source expert that offers features as they are."""

from typing import Literal

from pydantic import Field, PositiveInt

from auction_core import Expert, Groups, View
from experts._offers import Slices, features_of


class Raw(Expert):
    """Offer the features of a group in order, taking columns from each block in turn."""

    kind = "raw"
    group: Groups
    """The group, or a list of groups."""
    bundle: PositiveInt | Literal["whole"] = 1
    """How many columns of a block to offer as one candidate."""
    limit: int | None = Field(default=None, ge=1)
    """Offer only so many leading columns of each block."""

    def start(self, view: View) -> Slices:
        features = features_of(view, self.group)
        widest = max((feature.width for feature in features), default=1)
        return Slices(features, widest if self.bundle == "whole" else self.bundle, self.limit)


COMPONENTS = (Raw,)

"""Features of the neighbouring rows."""

from pydantic import Field

from auction_core import Feature, Featurizer, Group, View


class Window(Featurizer):
    """A group's features at nearby positions in the sentence, and zero past its ends."""

    kind = "window"
    group: Group
    """The group to look at."""
    offsets: tuple[int, ...] = Field(default=(-1, 1, -2, 2), min_length=1)
    """Positions relative to the row: -1 is the word before, and 0 the word itself."""

    def features(self, view: View) -> list[Feature]:
        return [
            feature.shift(offset, within=view.sequences)
            for offset in self.offsets
            for feature in view.group(self.group)
        ]


COMPONENTS = (Window,)

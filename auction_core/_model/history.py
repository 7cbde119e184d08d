"""Where a model came from: its fit, and each import and refit since."""

import datetime
import math
from typing import Literal

from pydantic import Field

from auction_core._formats.problems import counted
from auction_core._model.parts import Part
from auction_core._plugins.discovery import own_package


class Event(Part):
    action: Literal["fitted", "imported", "refitted"]
    data: str | None = None
    """The name of the file, without its folder. None for data in memory."""
    rows: int | None = None
    unit: Literal["row", "token"] = "row"
    date: str = Field(default_factory=lambda: datetime.date.today().isoformat())
    version: str = Field(default_factory=lambda: own_package().version)
    changes: tuple[str, ...] = ()
    """In words: an import's edits, what a refit moved, or what a fit began from."""

    @property
    def heading(self) -> str:
        rows = "" if self.rows is None else f", {counted(self.rows, self.unit)}"
        what = "Imported from" if self.action == "imported" else f"{self.action.capitalize()} to"
        source = self.data or "data in memory"
        return f"{what} {source}{rows}, on {self.date}, by feature-auction {self.version}"

    def lines(self) -> list[str]:
        imported = self.action == "imported"
        if not self.changes:
            return [self.heading + (". Nothing was changed." if imported else ".")]
        ending = ". These edits were not tested:" if imported else ":"
        return [self.heading + ending, *(f"  {change}" for change in self.changes)]


class History(Part):
    events: tuple[Event, ...] = ()

    def then(self, event: Event) -> "History":
        return History(events=(*self.events, event))

    def from_file(self, name: str | None) -> "History":
        """With the name of the last event's data."""
        *earlier, last = self.events
        return History(events=(*earlier, last.model_copy(update={"data": name})))

    def lines(self) -> list[str]:
        """Each event, with its changes beneath."""
        return [line for event in self.events for line in event.lines()]


class Loading(Part):
    """Amounts were capped for the fit, and the excess was then put back."""

    cap: float
    capped: int
    """How many rows were over the cap."""
    shift: float
    """What was added to every score."""
    multiplies: bool

    def __str__(self) -> str:
        size = (
            f"a factor of {math.exp(self.shift):.5g}" if self.multiplies else f"{self.shift:+.5g}"
        )
        return (
            f"Amounts were capped at {self.cap:,.10g}, which cut {counted(self.capped, 'row')}. "
            f"The excess is put back as a loading on every prediction: {size}."
        )

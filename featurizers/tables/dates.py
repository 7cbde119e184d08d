"""Dates: a trend, and the seasons of the year, the week and the day."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import Field

from auction_core import Feature, Sql, Transform, View
from featurizers.tables._tabular import DATES, OfColumns
from featurizers.tables.factors import levels
from featurizers.tables.numeric import number

Season = Literal["month", "weekday", "hour"]

_YEAR_SECONDS = 365.2425 * 86_400
# The locale's own names would change a saved model's levels from one machine to the next.
_NAMES = {
    "month": ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
    "weekday": ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"],  # 1970 began on a Thursday.
    "hour": [f"{hour:02}" for hour in range(24)],
}
_UNITS = {"month": "M", "weekday": "D", "hour": "h"}


class Year(Transform):
    """A date as a year with a fraction, such as 2024.5, or NaN if it is missing."""

    kind = "year.v1"
    rowwise = True

    def apply(self, dates: np.ndarray) -> np.ndarray:
        seconds = (dates - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        return 1970 + seconds / _YEAR_SECONDS

    def to_sql(self, sql: Sql, seconds: Any) -> Any:
        return seconds / _YEAR_SECONDS + 1970.0


class Seconds(Transform):
    """The seconds since `origin`, which is itself in seconds since 1970, or NaN if missing."""

    kind = "seconds.v1"
    rowwise = True
    origin: int

    def apply(self, dates: np.ndarray) -> np.ndarray:
        return (dates - np.datetime64(self.origin, "s")) / np.timedelta64(1, "s")

    def to_sql(self, sql: Sql, seconds: Any) -> Any:
        return seconds - float(self.origin)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"seconds({inputs[0].name} since {np.datetime64(self.origin, 's')})"


class SeasonOf(Transform):
    """The name of a date's month, weekday or hour, or None if it is missing."""

    kind = "season.v1"
    rowwise = True
    season: Season

    def apply(self, dates: np.ndarray) -> np.ndarray:
        names = np.array(_NAMES[self.season], object)
        counts = dates.astype(f"datetime64[{_UNITS[self.season]}]").astype(np.int64)
        return np.where(np.isnat(dates), np.array(None), names[counts % len(names)])

    def to_sql(self, sql: Sql, seconds: Any) -> Any:
        def whole(x: Any) -> Any:
            return sql.keep(sql.call("FLOOR", x))

        count = whole(seconds / (3_600.0 if self.season == "hour" else 86_400.0))
        if self.season == "month":
            # Days from March of the year 0, as if every fourth year were a leap year.
            centuries = whole(((count + 719_468.75) * 4.0) / 146_097.0)
            days = sql.keep(count + 719_468.0 + centuries - whole(centuries / 4.0))
            in_year = days - whole(whole((days + 0.75) / 365.25) * 365.25)
            count = whole((in_year * 5.0 + 2.0) / 153.0 + 2.0)
        names = _NAMES[self.season]
        place = sql.keep(count - whole(count / float(len(names))) * len(names))
        return sql.case([(place.eq(at), name) for at, name in enumerate(names)], None)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"{self.season}({inputs[0].name})"


def trend(view: View, column: Feature) -> Feature | None:
    """Times within a day count seconds, since as years they would differ only in late digits."""
    dates = view.values(column)
    known = dates[~np.isnat(dates)]
    brief = len(known) and known.max() - known.min() < np.timedelta64(1, "D")
    scale = Seconds(origin=int(known.min().astype("M8[s]").astype(int))) if brief else Year()
    return number(counted := scale.of(column), view.values(counted))


class Dates(OfColumns):
    """For each date column, its year with a fraction, and indicators of its seasons."""

    kind = "dates"
    seasons: tuple[Season, ...] = Field(default=("month", "weekday", "hour"))
    """A season that does not vary in training is left out."""

    def features(self, view: View) -> Iterator[Feature]:
        for column, _ in self._chosen(view, DATES):
            names = [SeasonOf(season=season).of(column) for season in self.seasons]
            found = [trend(view, column), *(levels(name, view.values(name)) for name in names)]
            yield from (feature for feature in found if feature is not None)


COMPONENTS = (Dates, Year, Seconds, SeasonOf)

"""A table's columns as they are, made numeric and complete."""

from typing import Any

from auction_core import Feature, View
from featurizers.tables._tabular import DATES, NUMBERS, TEXT, OfColumns
from featurizers.tables.dates import trend
from featurizers.tables.factors import levels
from featurizers.tables.missing import gaps
from featurizers.tables.numeric import number


class Columns(OfColumns):
    """Each column in its plainest form, and then an indicator for each that has gaps.

    A number keeps its units, a factor becomes a block of indicators, and a date becomes a year.
    """

    kind = "columns"

    def features(self, view: View) -> list[Feature]:
        chosen = list(self._chosen(view, NUMBERS + TEXT + DATES))
        found = [_plain(view, *pair) for pair in chosen] + [gaps(*pair) for pair in chosen]
        return [feature for feature in found if feature is not None]


def _plain(view: View, column: Feature, values: Any) -> Feature | None:
    if column.width > 1:
        return column
    if values.dtype.kind == DATES:
        return trend(view, column)
    return (
        levels(column, values) if values.dtype.kind == TEXT else number(column, view.values(column))
    )


COMPONENTS = (Columns,)

"""A table's columns as they are, made numeric and complete."""

from typing import Any

from pydantic import Field

from auction_core import Feature, View
from featurizers.tables._tabular import DATES, NUMBERS, TEXT, OfColumns, is_missing
from featurizers.tables.dates import trend
from featurizers.tables.factors import levels
from featurizers.tables.missing import gaps
from featurizers.tables.numeric import number


class PlainColumns(OfColumns):
    """Each column in its plainest form, and then an indicator for each that has gaps.

    A number keeps its units, a factor becomes a block of indicators, and a date becomes a year.
    """

    kind = "columns"
    reach: float = Field(default=1.0, ge=0)
    """How far beyond either end of its training range a number counts, as a share of that range."""
    baseline: bool = False
    """For columns that enter whole: a factor's commonest level gets no indicator, and nor does a
    lone gap, so that no single row is what all the others are measured against."""

    def features(self, view: View) -> list[Feature]:
        chosen = list(self._chosen(view, NUMBERS + TEXT + DATES))
        found = [_plain(view, *pair, self) for pair in chosen]
        lone = {c for c, x in chosen if self.baseline and c.width == 1 and is_missing(x).sum() == 1}
        found += [gaps(column, values) for column, values in chosen if column not in lone]
        return [feature for feature in found if feature is not None]


def _plain(view: View, column: Feature, values: Any, options: PlainColumns) -> Feature | None:
    if column.width > 1:
        return column
    if values.dtype.kind == DATES:
        return trend(view, column)
    if values.dtype.kind == TEXT:
        return levels(column, values, baseline=options.baseline)
    return number(column, view.values(column), options.reach)


COMPONENTS = (PlainColumns,)

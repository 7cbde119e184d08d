"""The keys that only a table's config has."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, NonNegativeFloat

from auction_core._formats.tables.kinds import as_text
from auction_core._tasks.rows.config import ResponseOptions, RowConfig, TableData


def _several(value: Any) -> Any:
    return (value,) if isinstance(value, int | float) else value


Times = Annotated[tuple[NonNegativeFloat, ...], BeforeValidator(_several), Field(min_length=1)]


class FamilyData(TableData):
    """The `data` section."""

    exposure: str | None = Field(
        default=None, description="The column that a count or an amount is in proportion to."
    )
    offset: str | None = Field(default=None, description="A column to add to the log of the mean.")
    event: str | None = Field(
        default=None, description="For cox, the column that is 1 for an event, 0 if censored."
    )
    strata: str | None = Field(
        default=None, description="For cox, the column whose levels each have their own baseline."
    )

    def roles(self) -> dict[str, str]:
        keys = ("exposure", "offset", "event", "strata")
        return {key: name for key in keys if (name := getattr(self, key))}


class TableOptions(ResponseOptions):
    """The `model` section."""

    shrinkage: bool = True
    """Pull each accepted term towards zero, the more so the smaller its t-statistic."""
    power: float | None = None
    """For tweedie, the variance grows as this power of the mean: from 1 to 2, by default 1.5."""
    levels: tuple[Annotated[str, BeforeValidator(as_text)], ...] | None = None
    """For ordinal, the grades from the lowest to the highest. Numbers need none."""
    times: Times | None = None
    """For cox, when to predict survival. By default, at about the quartiles of the events."""


class TableConfig(RowConfig):
    data: FamilyData = FamilyData()
    model: TableOptions = TableOptions()

    def for_family(self) -> dict[tuple[str, str], Any]:
        given = {("model", key): getattr(self.model, key) for key in ("power", "levels", "times")}
        given |= {("data", key): name for key, name in self.data.roles().items()}
        return {keys: value for keys, value in given.items() if value is not None}

"""The keys that only a table's config has."""

from contextlib import suppress
from math import inf
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveInt, model_validator

from auction_core._formats.tables.cells import as_text
from auction_core._tasks.rows.config import ResponseOptions, RowConfig, TableData


def _several(value: Any) -> Any:
    return (value,) if isinstance(value, int | float) else value


def _amount_or_percentile(value: Any) -> Any:
    percentile = isinstance(value, str) and value.endswith("%")
    with suppress(TypeError, ValueError):
        if (
            0
            < (number := float(value[:-1] if percentile else value))
            < (100 if percentile else inf)
        ):
            return value if percentile else number
    if value is not None:
        raise ValueError(f"expected an amount above 0, or a percentile such as 99%, not {value!r}")
    return None


Times = Annotated[tuple[NonNegativeFloat, ...], BeforeValidator(_several), Field(min_length=1)]


class FamilyData(TableData):
    """The `data` section."""

    exposure: str | None = Field(
        default=None, description="The column that a count or an amount is in proportion to."
    )
    offset: str | None = Field(default=None, description="A column to add to the score.")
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
    joint: bool = True
    """Refit all the terms together at the end, each with a penalty that the data chooses."""
    prune: bool = True
    """In the joint fit, drop the terms that others have made redundant."""
    monotone: dict[str, Literal["increasing", "decreasing"]] = Field(default_factory=dict)
    """Columns in which the prediction may only rise, or only fall. It brings the joint fit."""
    sort_columns: bool = True
    """Take the columns in the order of their names, so that the file's order plays no part."""
    tables: bool = False
    """Make the whole model a base and tables of bands and groups, as the preset `tariff` does."""
    max_cells: PositiveInt = 400
    """With `tables`, the weakest terms are dropped until the model has no more cells than this."""
    cap: Annotated[float | str | None, BeforeValidator(_amount_or_percentile)] = None
    """Fit to amounts capped at this value or percentile, such as 99%. The excess is put back."""
    start: Path | None = None
    """A saved model whose terms the auction starts with, untested, and looks to add to."""
    offset: Path | None = None
    """A saved model whose scores are kept as they are, so that the fit finds what it misses."""

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.start and self.offset:
            raise ValueError("a saved model is either model.start or model.offset, so set only one")
        if self.tables and self.final:
            raise ValueError("model.tables needs the table's own final fit, so unset model.final")
        return self

    @model_validator(mode="after")
    def _only_our_fit_keeps_directions(self) -> Self:
        if self.monotone and self.final:
            raise ValueError("model.monotone needs the table's own final fit, so unset model.final")
        return self


class TableConfig(RowConfig):
    data: FamilyData = FamilyData()
    model: TableOptions = TableOptions()

    def for_family(self) -> dict[tuple[str, str], Any]:
        given = {("model", key): getattr(self.model, key) for key in ("power", "levels", "times")}
        given |= {("data", key): name for key, name in self.data.roles().items()}
        return {keys: value for keys, value in given.items() if value is not None}

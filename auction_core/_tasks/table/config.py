"""The keys that only a table's config has."""

from auction_core._tasks.rows.config import ResponseOptions, RowConfig


class TableOptions(ResponseOptions):
    """The `model` section."""

    shrinkage: bool = True
    """Pull each accepted term towards zero, the more so the smaller its t-statistic."""


class TableConfig(RowConfig):
    model: TableOptions = TableOptions()

"""The model of a table."""

from typing import Any

from auction_core._tasks.rows.model import RowModel
from auction_core._tasks.table import coefficients
from auction_core._tasks.table.config import TableConfig


class TableModel(RowModel):
    """A formula in the table's columns."""

    _config_type = TableConfig

    def describe(self) -> dict[str, Any]:
        """What `auction show --json` prints."""
        return super().describe() | {"coefficients": coefficients.describe(self._record)}

    def summary(self) -> str:
        """The run and its terms, and then the formula, as `auction show` prints them."""
        formula = coefficients.as_lines(self._record, self._schema.target)
        return "\n".join([super().summary(), "", *formula])

"""The keys of a config for word senses."""

from auction_core._tasks.documents.config import DocumentConfig
from auction_core._tasks.rows.config import TableData


class SenseConfig(DocumentConfig):
    data: TableData = TableData()  # type: ignore[assignment]

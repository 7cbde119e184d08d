"""The model of word senses."""

from functools import cached_property

from auction_core._tasks.rows.classifier import TextClassifier
from auction_core._tasks.rows.marks import WORD
from auction_core._tasks.rows.readers import MarkedRows
from auction_core._tasks.senses.config import SenseConfig


class SenseModel(TextClassifier):
    """Its data has `tokens` and `index`, or texts that each mark one word, as in `[[line]]`."""

    _config_type = SenseConfig

    @cached_property
    def _rows(self) -> MarkedRows:
        return MarkedRows(self._schema, self.labels, WORD, self._record.tokenizer)

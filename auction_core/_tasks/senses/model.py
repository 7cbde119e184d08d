"""The model of word senses: a document model whose rows each mark one word."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from auction_core._api.feature import Feature
from auction_core._api.table import Table
from auction_core._config.schema import Config
from auction_core._formats.options import GridOptions
from auction_core._formats.tables.grid import name_key
from auction_core._formats.tables.reading import Columns, find_column
from auction_core._tasks.documents.config import DocumentConfig
from auction_core._tasks.documents.estimators import Classifying, Labelled
from auction_core._tasks.documents.model import DocumentModel, is_table, sized
from auction_core._tasks.documents.texts import TEXT
from auction_core._tasks.senses.config import SenseConfig
from auction_core._tasks.senses.marks import INDEX, TOKENS, WORD, Mark, marked
from auction_core._tasks.table import inputs
from auction_core._tasks.table.inputs import Training


class SenseModel(DocumentModel):
    """Its data has `tokens` and `index`, or texts that each mark one word, as in `[[line]]`."""

    _config_type: ClassVar[type[Config]] = SenseConfig
    _mark: ClassVar[Mark] = WORD

    @classmethod
    def _training(cls, data: Any, config: DocumentConfig) -> Training:
        training = super()._training(marked(inputs.load(data, config.data), cls._mark), config)
        places = [name for name in training.columns if name_key(name) in (TEXT, INDEX)]
        return replace(training, hidden=training.hidden.union(places))

    @classmethod
    def _training_table(
        cls, training: Training, config: DocumentConfig
    ) -> tuple[Table, dict[str, Any]]:
        return Table(training.columns, hidden=training.hidden), {"texts": []}

    @classmethod
    def _columns_needed(
        cls, features: Sequence[Feature], training: Training, config: DocumentConfig
    ) -> set[str]:
        return super()._columns_needed(features, training, config) | {TOKENS, INDEX}

    def _load(self, data: Any, options: GridOptions | None = None) -> Columns:
        extras = self._record.extras
        numeric = type(self.labels[0]) in (int, float)
        kinds = {extras["target"]: "number" if numeric else "text", TEXT: "text", **extras["kinds"]}
        data = data if is_table(data) else self._named(data)
        return inputs.load(data, options or self._read_options(), kinds)

    def _table_of(self, columns: Any) -> Table:
        columns = marked(columns, self._mark)
        for name in self._record.extras["kinds"]:
            find_column(columns, name, source=columns.grid.problems.name)
        return super()._table_of(columns)

    def _named(self, values: Any) -> dict[str, Any]:
        return {TEXT: sized(values)}


class SenseClassifier(Labelled[SenseModel], Classifying[SenseModel]):
    """Tells which sense a marked word has, as in "She moved to [[Washington]] in May".

    The arguments are those of `Auction`.
    """

    _task = _preset = "senses"

"""What the models of texts have beyond any model of rows."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from auction_core._api.errors import ConfigError
from auction_core._api.progress import progress
from auction_core._api.view import unknown
from auction_core._formats.options import GridOptions
from auction_core._formats.tables.cells import as_text
from auction_core._formats.tables.reading import Columns
from auction_core._formats.tables.writing import write_table
from auction_core._formats.text.splitting import Splitter
from auction_core._model.examples import Passages
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.table import Table
from auction_core._tasks.picking import Prospect
from auction_core._tasks.rows import explanation
from auction_core._tasks.rows.explanation import Contest, Explanation, check_count
from auction_core._tasks.rows.marks import INDEX, TOKENS
from auction_core._tasks.rows.model import RowModel
from auction_core._tasks.rows.readers import is_table


class TextModel(RowModel):
    """Its data is a table, or a sequence of texts if it needs no other column."""

    def top_labels(self, data: Any, *, count: int = 3) -> list[list[tuple[Any, float]]]:
        """For each row, the likeliest labels with their probabilities."""
        check_count(count)
        chances = self.predict_proba(data)
        ranks = np.argsort(-chances, axis=1, kind="stable")[:, :count].tolist()
        rows = zip(chances.tolist(), ranks, strict=True)
        return [[(self.labels[k], row[k]) for k in best] for row, best in rows]

    def explain(
        self, row: str | Mapping[str, Any], *, count: int | None = 10, label: Any = None
    ) -> Explanation:
        """The words and the terms behind the prediction for a text, or for one row by column.

        With `label`, they are those for and against that label, predicted or not.
        """
        check_count(count)
        names = list(map(as_text, self.labels))
        if label is not None and as_text(label) not in names:
            raise ConfigError(unknown("label", as_text(label), names))
        data = {name: [value] for name, value in row.items()} if isinstance(row, Mapping) else [row]
        at = None if label is None else names.index(as_text(label))
        return self._explain(self._rows.table(self._load(data)), count, at)

    def _explain(self, row: Table, count: int | None, label: int | None) -> Explanation:
        contest = partial(self._contest, label=label)
        return explanation.explain(self._record, self._predictor, row, count, contest)

    def _contest(self, predicted: np.ndarray, label: int | None) -> Contest:
        return explanation.contest_of(predicted, self.labels, label)

    def _explain_file(self, path: str, options: GridOptions, output: str) -> None:
        table, found = self._rows.table(columns := self._load(path, options)), []
        with progress("Explaining", total=table.rows) as advance:
            for at in range(table.rows):
                row = Table({name: table[name][at : at + 1] for name in table.names})
                found.append(self._explain(row, explanation.SHOWN_WORDS, None))
                advance()
        write_table(columns, explanation.as_columns(found), output)

    def _prospects(self, data: Any, options: GridOptions) -> Iterator[Prospect]:
        if not self.labels:
            raise ConfigError("select needs a model that gives labels, and this one gives a number")
        columns = self._load(data, options)
        chances, cells = self._predicted(columns), columns.grid.cells
        names = [*explanation.text_columns(self._predictor.recipe)]
        texts = self._rows.passages(columns, names)
        ids = cells["id"].tolist() if "id" in cells else None
        for row, text in enumerate(texts):
            guess, doubts = self._guess(chances[row])
            # Half of a text's worth is its own, so that the hardest of one kind keep their order.
            doubts[row, None] = sum(doubts.values())
            record = {} if ids is None else {"id": ids[row]}
            label = list(map(as_text, guess))
            yield Prospect(text=text, label=label, doubts=doubts, cost=1, record=record)

    def _passages(self, data: Any) -> Passages:
        table, labels = self._rows.table(columns := self._load(data)), list(self.labels)
        predicted, names = (
            self._predicted(columns),
            explanation.text_columns(self._predictor.recipe),
        )
        if {TOKENS, INDEX} <= set(table.names):
            texts, marks = table[TOKENS].tolist(), table[INDEX]
        else:
            split = Splitter(self._record.tokenizer).tokens
            texts, marks = list(map(split, self._rows.passages(columns, [*names]))), None
        return Passages(
            texts,
            lambda label: predicted[:, labels.index(label)] if labels else predicted,
            Evaluator(table).rows,
            by_token=False,
            marks=marks,
        )

    def _guess(self, chances: np.ndarray) -> tuple[list[Any], dict[Any, float]]:
        """A row's labels, and how unsure the model is, by what it is unsure of."""
        best, second = np.argsort(-chances, kind="stable")[:2].tolist()
        doubt = float(1 - chances[best] + chances[second])
        return [self.labels[best]], {frozenset([best, second]): doubt}

    def _load(self, data: Any, options: GridOptions | None = None) -> Columns:
        return super()._load(data if is_table(data) else self._rows.named(data), options)

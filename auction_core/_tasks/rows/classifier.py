"""What the models that give a text one label have: they may answer "none of these"."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from auction_core._config.document import Document
from auction_core._config.plan import validate
from auction_core._formats.options import GridOptions
from auction_core._formats.tables.grid import object_array
from auction_core._tasks.rows import assessment, mistakes
from auction_core._tasks.rows.config import UNSURE, Abstention
from auction_core._tasks.rows.text_model import TextModel
from auction_core._tasks.scores import Scores


class TextClassifier(TextModel):
    """It predicts `?` where the likeliest label's probability is below `model.abstain`."""

    @property
    def _abstain(self) -> float:
        return self._record.config["model"].get("abstain", 0.0)

    def _with(self, settings: Mapping[str, Any] | None) -> tuple[Self, Any]:
        rest = dict(settings or {})
        model = self._abstaining(rest.pop("model.abstain")) if "model.abstain" in rest else self
        return model, self._read_options(rest)

    def _abstaining(self, threshold: Any) -> Self:
        """The same model with another `model.abstain`."""
        document, config = Document({}), self._record.config
        document.set("model.abstain", threshold)
        given = validate(Abstention, {"abstain": threshold}, document, ("model",))
        given.check_labels(self.labels)
        options = config["model"] | given.model_dump()
        twin = type(self)(replace(self._record, config=config | {"model": options}))
        twin._readers = self._readers
        return twin

    def _chosen(self, predicted: np.ndarray) -> np.ndarray:
        if not self._abstain:
            return super()._chosen(predicted)
        sure = predicted.max(axis=1) >= self._abstain
        return object_array([*self.labels, UNSURE])[np.where(sure, predicted.argmax(axis=1), -1)]

    def _evaluate(self, data: Any, options: GridOptions) -> Scores:
        """What it abstains on is left out, and `coverage` is the share that remains."""
        rows, truth = self._labelled(columns := self._load(data, options))
        family, scores = self._record.family, self._scores(columns)[rows]
        chances, counts = assessment.predicted(family, scores, truth), mistakes.counts_of(truth)
        answers = chances.max(axis=1), chances.argmax(axis=1) == truth.values, counts
        sure = np.flatnonzero(answers[0] >= self._abstain)
        found = Scores({})
        if len(sure):
            found = self._scored(columns, rows[sure], truth.take(sure), scores[sure])
        if self._abstain:
            found = found._with({"coverage": float(counts[sure].sum() / counts.sum())})
        found._answers = answers
        return found

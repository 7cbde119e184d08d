"""The tasks by name. Each is imported only when a config or a model file asks for it."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from auction_core._tasks.model import Model

TASKS = {
    "cloze": "cloze.model:ClozeModel",
    "documents": "documents.model:DocumentModel",
    "ratings": "documents.model:RatingModel",
    "senses": "senses.model:SenseModel",
    "table": "table.model:TableModel",
    "tagging": "tagging.model:TaggingModel",
}


def model_type(task: str) -> "type[Model]":
    module, name = TASKS[task].split(":")
    return getattr(import_module(f"auction_core._tasks.{module}"), name)

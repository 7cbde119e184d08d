"""The tasks by name. Each is imported only when a config or a model file asks for it.

A task's folder has its Model subclass in `model.py`, and `train(data, selector)` in `training.py`.
"""

from importlib import import_module
from typing import Any

TASKS = {
    "cloze": ("cloze", "ClozeModel"),
    "documents": ("documents", "DocumentModel"),
    "multilabel": ("multilabel", "MultilabelModel"),
    "ratings": ("documents", "RatingModel"),
    "senses": ("senses", "SenseModel"),
    "table": ("table", "TableModel"),
    "tagging": ("tagging", "TaggingModel"),
}


def model_type(task: str) -> Any:
    folder, name = TASKS[task]
    return getattr(import_module(f"auction_core._tasks.{folder}.model"), name)


def trainer(task: str) -> Any:
    """The function that fits a Record to data in memory, or to the file at a Path."""
    return import_module(f"auction_core._tasks.{TASKS[task][0]}.training").train


def cutter(task: str, name: str = "cut") -> Any:
    """The function that cuts the task's labelled data into folds, or None if it has no such."""
    folder = task if task in ("cloze", "tagging") else "rows"
    return getattr(import_module(f"auction_core._tasks.{folder}.folds"), name, None)

"""Folds of runs of lines."""

from typing import Any

from auction_core._config.plan import Plan
from auction_core._tasks.cloze import blanks
from auction_core._tasks.folds import Cut, runs


def cut(data: Any, plan: Plan[Any], count: int) -> Cut:
    lines = blanks.token_lines(data, plan.config.data, plan.tokenizer, plan.config.model.max_tokens)
    return runs(len(lines), count), lambda chosen: [lines[at] for at in chosen], "lines"

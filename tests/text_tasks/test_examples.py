"""The pages' Python examples run, and predict what their comments say."""

import ast
import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["documents", "senses", "cloze"])
def test_examples(page):
    text, names = (DOCS / f"{page}.md").read_text(encoding="utf-8"), {}
    exec("".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    [(call, expected)] = re.findall(r"^(\w+\.predict\(.*\))  # (\[.*\])$", text, re.MULTILINE)
    assert eval(call, names).tolist() == ast.literal_eval(expected)

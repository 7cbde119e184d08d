"""The names of the tests. They are apart so that a config is read without importing scipy."""

from typing import Literal

Method = Literal["robust", "sandwich", "classical"]

"""Names a latent class or direction by the words that are typical of it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

_SHOWN, _COMMON = 3, 8000


def common_words(known: Sequence[str]) -> list[str]:
    return [word for word in known[:_COMMON] if word.isalpha()]


class WordValues(NamedTuple):
    """What a block holds for some common words, each taken by itself."""

    words: np.ndarray
    values: Any
    """A row for each word. It is sparse if the columns are indicators of classes."""

    @property
    def are_classes(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    def typical(self, column: int) -> str:
        """A class's commonest words, or the words at the two ends of a direction."""
        if self.are_classes:
            return ", ".join(self.words[np.sort(self.values[:, [column]].nonzero()[0])[:_SHOWN]])
        order = self.words[np.argsort(-self.values[:, column], kind="stable")]
        return f"{', '.join(order[:_SHOWN])} against {', '.join(order[: -_SHOWN - 1 : -1])}"

"""The rows of the words that a tagger has met, so that each is worked out once."""

from auction_core._kernels import tokens
from auction_core._model.tokens.words import WordProgram

_BYTES = 13 << 20
_MOST_WORDS = 50_000


class Memory:
    """When it is full it starts afresh. A word's row is the same whenever it is worked out."""

    def __init__(self, program: WordProgram) -> None:
        self._steps = program.steps
        self._size = min(_BYTES // (4 * program.width or 1), _MOST_WORDS)
        self._rows = self._steps.cache(0)

    def find(self, text: tokens.Text) -> None:
        """Give each token the row of its word."""
        if new := text.look_up(rows := self._rows):
            if not self._steps.learn(rows, new):
                new = text.look_up(self._steps.cache(0))
                self._steps.learn(rows := self._steps.cache(max(self._size, len(new))), new)
                if rows.size <= self._size:
                    self._rows = rows
            text.look_up(rows)

"""Questions about each of many lines, answered from their bytes all at once."""

import numpy as np

_SPACE, _TAB, _BREAK = b" \t\n"


class Outline:
    def __init__(self, lines: list[str]) -> None:
        self.lines, self.text = lines, "\n".join(lines)
        self._bytes = np.frombuffer(_encoded(f"\n{self.text}\n"), np.uint8)
        self._breaks = np.flatnonzero(self._bytes == _BREAK)[: len(lines) + 1]
        self._firsts = self._bytes[self._breaks[:-1] + 1]
        is_blank = (self._bytes == _SPACE) | (self._bytes == _TAB)
        self.is_filled = self._firsts != _BREAK
        self.is_padded = (
            is_blank[self._breaks[:-1] + 1].any() or is_blank[self._breaks[1:] - 1].any()
        )
        """Whether any line starts or ends with a space or a tab."""
        self.has_wide_gaps = (is_blank[1:] & is_blank[:-1]).any()
        """Whether any two spaces or tabs stand together."""

    def starting(self, prefix: str) -> list[int]:
        """The lines that start with a prefix, or none if it is empty."""
        rows = np.flatnonzero(self._firsts == _encoded(prefix)[0]).tolist() if prefix else []
        return [row for row in rows if self.lines[row].startswith(prefix)]

    def counts(self, mark: str) -> np.ndarray:
        """How often a mark occurs in each line."""
        if len(_encoded(mark)) > 1:
            return np.array([line.count(mark) for line in self.lines], np.int64)
        return np.add.reduceat(self._bytes == ord(mark), self._breaks, dtype=np.int32)[:-1]


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")

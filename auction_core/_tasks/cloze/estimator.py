"""The Python class for cloze."""

from collections.abc import Iterable
from typing import Self

from auction_core._formats.opening import PathLike
from auction_core._tasks.cloze.model import ClozeModel
from auction_core._tasks.documents.estimators import Classifying
from auction_core._tasks.scores import Scores


class Cloze(Classifying[ClozeModel]):
    """Fills the blank of "She sat ___ the bench", and suggests next words.

    The arguments are those of `Auction`. The setting `model.choices` lists the words for a blank.
    """

    _task = _preset = "cloze"

    def fit(
        self, data: Iterable[str] | PathLike, y: None = None, *, checkpoint: PathLike | None = None
    ) -> Self:
        """Train on raw text: the lines of the file at a path, or any iterable of texts.

        The text holds its own answers, and `y` is there only for scikit-learn's Pipeline.
        """
        return self._fit(data, checkpoint)

    def suggest(self, text: str, *, count: int = 5) -> list[tuple[str, float]]:
        """The likeliest words to follow `text`, in lower case, with their probabilities."""
        return self.model.suggest(text, count=count)

    def evaluate(self, data: Iterable[str] | PathLike) -> Scores:
        """The scores on raw text that `auction evaluate --json` prints."""
        return self.model.evaluate(data)

    def score(self, data: Iterable[str] | PathLike, y: None = None) -> float:
        """What scikit-learn's searches compare: the share of the blanks that are filled rightly."""
        return self.evaluate(data)["accuracy"]

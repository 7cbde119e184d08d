"""What the featurizers that run an existing model share."""

from auction_core import Feature, View
from featurizers.documents._texts import OfTexts, holds_lists

_WORD = "word"


class OfWordsOrTexts(OfTexts):
    """A featurizer that reads a tagger's words, or else whole texts."""

    works_in_parts = False

    def _words(self, view: View) -> Feature | None:
        """The column of words, if the rows are tokens."""
        if self.columns or self.group or _WORD not in view.columns:
            return None
        columns = (view.values(view.column(name), sparse=True) for name in view.columns)
        return None if any(map(holds_lists, columns)) else view.column(_WORD)

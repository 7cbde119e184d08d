"""What the featurizers that run an existing model share."""

from auction_core import Feature, View
from featurizers.documents._texts import OfTexts

_WORD = "word"


class OfWordsOrTexts(OfTexts):
    """A featurizer that reads a tagger's words, or else whole texts."""

    works_in_parts = False

    def _words(self, view: View) -> Feature | None:
        """The column of words, if the rows are tokens."""
        if self.columns or self.group or _WORD not in view.columns:
            return None
        in_sentences = len(set(view.values(view.sequences).tolist())) < view.rows
        return view.column(_WORD) if in_sentences else None

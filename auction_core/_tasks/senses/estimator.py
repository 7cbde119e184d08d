"""The Python class for word senses."""

from auction_core._tasks.documents.estimators import Classifying, Labelled
from auction_core._tasks.senses.model import SenseModel


class SenseClassifier(Labelled[SenseModel], Classifying[SenseModel]):
    """Tells which sense a marked word has, as in "She moved to [[Washington]] in May".

    The arguments are those of `Auction`.
    """

    _task = _preset = "senses"

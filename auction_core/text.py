"""The public names for work on text."""

from typing import TYPE_CHECKING

from auction_core._api.lazy import lazy_names as _lazy_names
from auction_core._api.tokenizer import Tokenizer

if TYPE_CHECKING:
    from auction_core._formats.corpus import Corpus
    from auction_core._formats.tagged import read_conll
    from auction_core._tasks.tagging.model import Entity
    from auction_core._tasks.tagging.tagger import Tagger
else:
    __getattr__ = _lazy_names(
        __name__,
        {
            "Corpus": "_formats.corpus",
            "Entity": "_tasks.tagging.model",
            "Tagger": "_tasks.tagging.tagger",
            "read_conll": "_formats.tagged",
        },
    )

__all__ = ["Corpus", "Entity", "Tagger", "Tokenizer", "read_conll"]

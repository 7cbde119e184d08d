"""The public names for work on text."""

from typing import TYPE_CHECKING

from auction_core._api.lazy import lazy_names as _lazy_names
from auction_core._api.tokenizer import Tokenizer

if TYPE_CHECKING:
    from auction_core._formats.corpus import Corpus
    from auction_core._formats.tagged import read_conll
else:
    __getattr__ = _lazy_names(
        __name__, {"Corpus": "_formats.corpus", "read_conll": "_formats.tagged"}
    )

__all__ = ["Corpus", "Tokenizer", "read_conll"]

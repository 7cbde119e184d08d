"""The public names for work on text."""

from typing import TYPE_CHECKING

from auction_core._api.lazy import lazy_names as _lazy_names
from auction_core._api.tokenizer import Tokenizer

if TYPE_CHECKING:
    from auction_core._formats.tagged import read_conll
else:
    __getattr__ = _lazy_names(__name__, {"read_conll": "_formats.tagged"})

__all__ = ["Tokenizer", "read_conll"]

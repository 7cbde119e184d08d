"""The built-in featurizers, the attribute dictionary, and pieces to build an expert from."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from featurizers._clustering import distinct_rows, k_means
    from featurizers.dictionary.dictionary import AttributeDictionary
    from featurizers.tables.dates import Year
    from featurizers.tables.numeric import tamed
    from featurizers.tokens.mentions import other_mentions
    from featurizers.tokens.smooth import Smooth
else:
    _MODULES = {
        "AttributeDictionary": "dictionary.dictionary",
        "Smooth": "tokens.smooth",
        "Year": "tables.dates",
        "distinct_rows": "_clustering",
        "k_means": "_clustering",
        "other_mentions": "tokens.mentions",
        "tamed": "tables.numeric",
    }

    def __getattr__(name: str) -> Any:
        """Import each name on first use, so that `auction --help` stays quick."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return list(__all__)


__all__ = [
    "AttributeDictionary",
    "Smooth",
    "Year",
    "distinct_rows",
    "k_means",
    "other_mentions",
    "tamed",
]

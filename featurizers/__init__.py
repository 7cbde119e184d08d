"""The built-in featurizers, and the attribute dictionary."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from featurizers.dictionary.dictionary import AttributeDictionary
else:

    def __getattr__(name: str) -> Any:
        """Import the dictionary on first use, so that `auction --help` stays quick."""
        if name != "AttributeDictionary":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from featurizers.dictionary.dictionary import AttributeDictionary

        return AttributeDictionary

    def __dir__() -> list[str]:
        return list(__all__)


__all__ = ["AttributeDictionary"]

"""Public names that are imported on first use, so that `auction --help` stays quick."""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any


def lazy_names(
    module: str, homes: Mapping[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A module's `__getattr__`, which finds each name in its home under `auction_core`, and its
    `__dir__`."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return getattr(import_module(f"auction_core.{homes[name]}"), name)

    return find, lambda: list(sys.modules[module].__all__)


class LazyModule:
    """Stands for a module, which is imported when one of its names is first used."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(import_module(self._name), name))
        return found


# Importing scipy takes longer than all the rest of a tagger's start, and a tagger needs none of it.
# Nor does it need pyarrow.
if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.compute as pc
    from scipy import sparse, special
else:
    sparse, special = LazyModule("scipy.sparse"), LazyModule("scipy.special")
    pa, pc = LazyModule("pyarrow"), LazyModule("pyarrow.compute")

__all__ = ["LazyModule", "lazy_names", "pa", "pc", "sparse", "special"]

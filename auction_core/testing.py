"""The conformance checks, for plugin authors. The built-in components pass them too."""

from auction_core._testing.conformance import check_component

__all__ = ["check_component"]

"""Apart from `__init__`, since reading a distribution's metadata takes a moment."""

from auction_core._plugins.discovery import own_package

__version__ = own_package().version

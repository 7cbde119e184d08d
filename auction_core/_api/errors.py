"""Errors and warnings whose message is meant for the user."""

from typing import Any


class AuctionError(Exception):
    """A problem that the user can mend. The command line prints it with no traceback."""


class ConfigError(AuctionError, ValueError):
    """A wrong configuration or option."""


class DataError(AuctionError, ValueError):
    """A file or a value that cannot be read, written or used."""


class PluginError(AuctionError):
    """A plugin that is missing, or that broke its contract."""

    model: Any = None
    """If it stopped an auction, the Model made of the rounds that were already won."""


class AuctionWarning(UserWarning):
    """Something that the user should know, though the work goes on."""

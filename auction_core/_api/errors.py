"""Errors and warnings whose message is meant for the user."""

import traceback
from pathlib import Path
from typing import Any

_CORE = Path(__file__).parents[1]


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


def plugin_fault(error: BaseException) -> str:
    """What a plugin raised, and at which line of the first file outside the core that it passed."""
    if isinstance(error, AuctionError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    files = [frame.filename for frame in frames if not Path(frame.filename).is_relative_to(_CORE)]
    lines = [frame.lineno for frame in frames if frame.filename in files[:1]]
    place = f" ({files[0]}, line {lines[-1]})" if files else ""
    return f"{type(error).__name__}: {error}{place}"

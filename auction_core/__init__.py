from auction_core._api.errors import (
    AuctionError,
    AuctionWarning,
    ConfigError,
    DataError,
    PluginError,
)
from auction_core._api.progress import progress

__all__ = ["AuctionError", "AuctionWarning", "ConfigError", "DataError", "PluginError", "progress"]

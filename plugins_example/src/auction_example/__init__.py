"""Plugins for credit data and the like: ratios, exact values, and a bidder that keeps a reserve."""

from auction_core import hookimpl


@hookimpl
def auction_components() -> list[type]:
    # Importing here, and not at the top, keeps `auction --help` quick.
    from auction_example.ratios import Rank, Ratio, Ratios
    from auction_example.reserve import Reserve
    from auction_example.spikes import Equals, Spikes

    return [Ratios, Ratio, Rank, Spikes, Equals, Reserve]

"""Plugins for credit data and the like: ratios, distances, and a bidder that keeps a reserve."""

from auction_core import hookimpl


@hookimpl
def auction_components() -> list[type]:
    # Importing here, and not at the top, keeps `auction --help` quick.
    from auction_example.distances import Distances, LogDistance
    from auction_example.ratios import Rank, Ratio, Ratios
    from auction_example.reserve import Reserve

    return [Ratios, Ratio, Rank, Distances, LogDistance, Reserve]

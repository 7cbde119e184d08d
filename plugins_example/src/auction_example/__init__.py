"""Plugins for credit data and the like: ratios, distances, a bidder and a probit family."""

from auction_core import hookimpl


@hookimpl
def auction_components() -> list[type]:
    # Importing here, and not at the top, keeps `auction --help` quick.
    from auction_example.distances import Distances, LogDistance
    from auction_example.probit import Probit
    from auction_example.ratios import Rank, Ratio, Ratios
    from auction_example.reserve import Reserve

    return [Ratios, Ratio, Rank, Distances, LogDistance, Reserve, Probit]

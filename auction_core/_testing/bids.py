"""The checks on a bidder."""

import math
from collections.abc import Iterator
from itertools import product

from auction_core._api.plugin import Account, Bidder

_ACCOUNTS = [
    Account(wealth=wealth, refusals=refusals, remaining=remaining)
    for wealth, refusals, remaining in product(
        (0.05, 0.0, 1e-300, 40.0), (0, 1, 50, 5_000_000), (None, 1, 2, 10**9)
    )
]


def finite(bidder: Bidder) -> Iterator[str]:
    for account in _ACCOUNTS:
        if not 0 <= (amount := float(bidder.bid(account))) < math.inf:
            yield f"it bid {amount} on {account}"


def deterministic(bidder: Bidder) -> Iterator[str]:
    first = [repr(bidder.bid(account)) for account in _ACCOUNTS]
    if [repr(bidder.bid(account)) for account in reversed(_ACCOUNTS)] != first[::-1]:
        yield "it bid differently when it was shown the same account again"

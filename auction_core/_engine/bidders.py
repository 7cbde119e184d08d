"""The four ways to bid."""

import math
from functools import lru_cache

from pydantic import Field

from auction_core._api.plugin import Account, Bidder


class Finite(Bidder):
    """Spread wealth evenly over the candidates left; bid as `universal` if they are uncounted."""

    kind = "finite"

    def bid(self, account: Account) -> float:
        return self._bid_on(account.wealth, account.refusals, account.remaining)

    def _bid_on(self, wealth: float, refusals: int, remaining: int | None) -> float:
        """It bids in most rounds, and an Account takes longer to make than the bid does."""
        return wealth * _universal_share(refusals) if remaining is None else wealth / remaining


class Geometric(Bidder):
    """Stake a fixed fraction of wealth."""

    kind = "geometric"
    rate: float = Field(0.1, gt=0, le=1)
    """The fraction."""

    def bid(self, account: Account) -> float:
        return self.rate * account.wealth


class Universal(Bidder):
    """Bid high after an acceptance, then ever less, slowly enough never to run out."""

    kind = "universal"

    def bid(self, account: Account) -> float:
        return account.wealth * _universal_share(account.refusals)


class Usual(Bidder):
    """The larger of the finite and the universal bid."""

    kind = "usual"

    def bid(self, account: Account) -> float:
        even = 1 / account.remaining if account.remaining else 0.0
        return account.wealth * max(even, _universal_share(account.refusals))


@lru_cache(maxsize=4096)
def _universal_share(refusals: int) -> float:
    """Rissanen's prior on k + 1: 2^-log*(k + 1) / 2.865, where log* n = log n + log log n + ..."""
    total, term = 0.0, math.log2(refusals + 1)
    while term > 0:
        total, term = total + term, math.log2(term)
    return 2**-total / 2.865

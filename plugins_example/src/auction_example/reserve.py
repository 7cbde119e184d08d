"""A bidder for lists whose order says nothing about promise."""

from pydantic import Field

from auction_core import Account, Bidder


class Reserve(Bidder):
    """Bid evenly, but as if more candidates were to come, so that wealth is left for them.

    On a stream of unknown length the built-in bidders stake most on its first few candidates.
    """

    kind = "example.reserve"
    expected: int = Field(default=200, ge=1)
    """How many candidates to keep wealth for, beyond those that are known."""

    def bid(self, account: Account) -> float:
        return account.wealth / ((account.remaining or 0) + self.expected)

import warnings

import pytest
from tariffs.books import POISSON, cells_of, loans, policies

from auction_core import Auction, AuctionWarning


@pytest.fixture(autouse=True)
def _quiet():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", AuctionWarning)
        yield


@pytest.fixture(scope="session")
def book():
    return policies()


@pytest.fixture(scope="session")
def tariff(book):
    return Auction("tariff", settings=POISSON | {"auction.confirm": True}).fit(book)


@pytest.fixture(scope="session")
def scorecard():
    return Auction("tariff", settings={"auction.confirm": False}).fit(loans())


@pytest.fixture
def cells(tariff, tmp_path):
    tariff.export_tables(tmp_path / "exported.csv")
    return cells_of(tmp_path / "exported.csv")

"""Measures the promise: the size of the test, and the false-discovery ratio of whole auctions."""

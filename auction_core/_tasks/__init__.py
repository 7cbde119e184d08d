"""Adapters around the one engine: each turns its input into a Table, and scores into output."""

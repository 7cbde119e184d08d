"""Featurizers of a table's numbers, factors and dates."""

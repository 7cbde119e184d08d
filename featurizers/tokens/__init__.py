"""Featurizers of the tokens of running text."""

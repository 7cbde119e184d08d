"""Tagging: a label for each token, or for each span of tokens."""

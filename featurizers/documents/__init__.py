"""Featurizers of whole texts, and the classifiers that score them."""

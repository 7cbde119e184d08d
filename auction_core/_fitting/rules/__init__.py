"""The rules of a fit: their Features, and what became of each."""

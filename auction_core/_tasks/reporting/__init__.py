"""Gathers from a model, and from data, what its report shows."""

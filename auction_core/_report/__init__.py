"""Plots and HTML, drawn from plain data. It knows nothing of tasks or models."""

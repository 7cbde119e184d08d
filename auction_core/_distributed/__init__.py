"""Rows that lie in parts, on disk or on other machines, and arrays over them for NumPy code."""

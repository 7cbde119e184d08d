"""Finds the rows that depend on each other, before a fit. docs/dependence.md gives the rules."""

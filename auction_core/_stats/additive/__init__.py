"""Penalised sums of formulas, curves, surfaces and level effects."""

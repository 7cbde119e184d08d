"""Reads and checks a file of rules."""

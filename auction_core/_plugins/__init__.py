"""Finds the installed plugins, and their components by role and kind."""

"""The built-in learners for tables."""

"""A tariff as a file that people read and edit, and the way back to a model."""

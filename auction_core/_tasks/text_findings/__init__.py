"""The findings of the text tasks: confirmed after a fit, and shown with examples."""

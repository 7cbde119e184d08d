"""Confirmation: after a fit, which of the inputs matter given all the others."""

"""Labelled documents: a class or a number for each text."""

"""Cloze: the word for a blank, learnt from raw text."""

"""The linear chain of a tagger: its inference, its loss and its fit."""

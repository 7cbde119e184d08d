"""The fitted model: its record, its file and its predictor. No training code is here."""

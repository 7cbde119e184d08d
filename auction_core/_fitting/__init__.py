"""The growing model: it scores the auction's candidates on the training rows."""

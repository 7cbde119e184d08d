"""The auction itself: bids, wealth and the round loop. It knows no rows."""

"""What lies behind `auction_core.testing`."""

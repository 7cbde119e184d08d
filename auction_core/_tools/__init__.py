"""The work of the commands that need no model. `auction_core.tools` publishes it."""

"""The `auction` command. Heavy imports wait until a command runs."""

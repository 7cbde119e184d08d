"""Text that is tagged, or to be tagged: sentences of tokens."""

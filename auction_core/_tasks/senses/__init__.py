"""Word senses: a label for one marked word in its context."""

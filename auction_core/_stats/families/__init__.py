"""The built-in families, each in a module of its own."""

"""A table whose rows lie in parts on disk: how it is fitted, predicted and scored."""

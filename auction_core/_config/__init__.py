"""From YAML and plugins to a checked plan for an auction."""

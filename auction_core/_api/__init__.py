"""The types that plugins and the engine share. Imports nothing else of ours."""

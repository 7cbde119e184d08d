"""The statistics: arrays in, arrays out. Imports nothing else of ours."""

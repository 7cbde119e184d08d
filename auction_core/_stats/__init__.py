"""The statistics: arrays in, arrays out. It knows no config, file or auction."""

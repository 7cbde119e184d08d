"""Readers and writers. Each format has one, shared by the commands and the Python API."""

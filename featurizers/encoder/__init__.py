"""Featurizers that read text with a pretrained transformer. They need the extra `encoder`."""

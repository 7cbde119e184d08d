"""The attribute dictionary: text -> counts of words by context -> a few coordinates for each word.

Only `featurizers.AttributeDictionary` is public.
"""

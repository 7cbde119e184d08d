"""Tells a column file's comments from its tokens `#` and `#tag`."""

import re

import numpy as np

from auction_core._formats.text.spellings import is_span_tag, span_labels

_METADATA = re.compile(r"#+ (?:[\w.:-]+ *=|newdoc\b|newpar\b)[^\t]*")
_HASHTAG = re.compile(r"#\w+")


def clear_comments(
    lines: list[str], is_token: np.ndarray, hashed: list[int], delimiter: str, width: int
) -> list[int]:
    """Of the `hashed` lines, those above a sentence that are not rows. Clears their `is_token`."""
    if not hashed:
        return []
    plain = (lines[row] for row in np.flatnonzero(is_token)[:2000] if lines[row][0] != "#")
    sample = [line.split(delimiter) for line in plain]
    numbered = width > 1 and sample and all(fields[0].isdecimal() for fields in sample)
    has_spans = span_labels([fields[-1] for fields in sample]) is not None
    seen = {fields[-1] for fields in sample} if width > 1 else set()
    for row in hashed:
        if row and is_token[row - 1]:
            continue
        first, last = (fields := lines[row].split(delimiter))[0], fields[-1]
        if numbered or _METADATA.fullmatch(lines[row]):
            is_token[row] = False
        elif len(fields) != width:  # A row that has lost a field must be reported.
            is_token[row] = last in seen or bool(_HASHTAG.fullmatch(lines[row]))
        elif has_spans:
            is_token[row] = last in seen or is_span_tag(last)
        else:  # A rare part of speech is a code, where a comment ends in a word or a number.
            is_token[row] = last in seen or first != "#" or not (last.islower() or last.isdecimal())
    return [row for row in hashed if not is_token[row]]

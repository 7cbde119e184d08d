"""The loop over the runs of characters between the spaces of a text."""

from collections.abc import Callable

Run = tuple[tuple[str, ...], tuple[int, ...], int]
"""A run's tokens, where each starts, and the first that may begin a sentence, or -1. That may be
the token after the run."""


def add_tokens(
    tokens: list[str],
    starts: list[int],
    text: str,
    known: dict[str, Run],
    split: Callable[[str], Run],
    whole: bool,
) -> list[int]:
    """Appends the text's tokens and their offsets, and returns those that may begin a sentence.

    If `whole`, a run of ASCII letters, or of digits, is a token. Any other that is not `known` is
    given to `split`.
    """
    suspects: list[int] = []
    first, at = len(tokens), 0
    for run in text.split(" "):
        if whole and run.isascii() and (run.isalpha() or run.isdigit()):
            tokens.append(run)
            starts.append(at)
        else:
            own, offsets, suspect = known.get(run) or split(run)
            if suspect >= 0:
                last = suspects[len(suspects) - 1] if suspects else first
                suspects.extend(
                    range(max(len(tokens) + suspect, last + 1), len(tokens) + len(own) + 1)
                )
            tokens.extend(own)
            for offset in offsets:
                starts.append(at + offset)
        at += len(run) + 1
    if suspects and suspects[len(suspects) - 1] == len(tokens):
        suspects.pop()
    return suspects

"""The forms of words: their affixes and shapes."""


def slices(words: list[str], part: slice) -> list[str]:
    return [word[part] for word in words]


def shapes(words: list[str]) -> list[str]:
    return [_shape(word) for word in words]


def _shape(word: str) -> str:
    """X for a capital, x for any other letter and 0 for a digit, with runs shortened to two."""
    shape, last, repeats = "", " ", 0
    for mark in word:
        if mark.isupper():
            mark = "X"
        elif mark.isalpha():
            mark = "x"
        elif mark.isdigit():
            mark = "0"
        repeats = repeats + 1 if mark == last else 1
        last = mark
        if repeats <= 2:
            shape += mark
    return shape

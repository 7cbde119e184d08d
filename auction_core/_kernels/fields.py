# cython: boundscheck=True
"""The loop over the rows of a column file."""

_RECENT = 1021


def columns_of(
    lines: list[str], rows: list[int], delimiter: str, width: int
) -> tuple[list[list[str]], list[int]]:
    """The columns of those `rows` that have `width` fields, and the places of the other rows.

    Most fields repeat a recent one, and are then the same string, which takes no more memory.
    """
    columns: list[list[str]] = [[] for _ in range(width)]
    recent, odd = [""] * _RECENT, []
    for at in range(len(rows)):
        line, start, count = lines[rows[at]], 0, 0
        while count < width and start <= len(line):
            if (stop := line.find(delimiter, start)) < 0:
                stop = len(line)
            columns[count].append(_field(line, start, stop, recent))
            start, count = stop + len(delimiter), count + 1
        if count < width or start <= len(line):
            odd.append(at)
            for column in columns[:count]:
                column.pop()
    return columns, odd


def _field(line: str, start: int, stop: int, recent: list[str]) -> str:
    if stop - start < 2:
        return line[start:stop]
    first, middle, last = ord(line[start]), ord(line[(start + stop) // 2]), ord(line[stop - 1])
    at = (((stop - start) * 31 + first) * 31 + middle) * 31 + last
    field = recent[at % _RECENT]
    if len(field) != stop - start or not line.startswith(field, start):
        recent[at % _RECENT] = field = line[start:stop]
    return field

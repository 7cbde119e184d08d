"""Which of a file's columns hold the words, and which the tags."""

import operator
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from auction_core._formats.text.schemes import OUTSIDE
from auction_core._formats.text.spellings import BLANKS, span_labels

Columns = Mapping[str, Sequence[str]]

PREDICTED = "predicted"
_NUMBER = r"(?:[ _-]?(?:#|id|idx|index|no|nr|num|number))"
_ROLES = {
    "word": re.compile(r"words?|tokens?|form", re.I),
    "tag": re.compile(r"(?:\w+[_ -])?(?:tags?|labels?|ner|iob2?|bio|entity)|ne(?:-\w+)*", re.I),
    "sentence": re.compile(rf"sent(?:ence)?{_NUMBER}?", re.I),
    "document": re.compile(rf"doc(?:ument)?{_NUMBER}?", re.I),
}
_PHRASE = "NP"  # The label that tells syntactic chunks from entities.


def named(role: str, names: Sequence[str]) -> list[str]:
    """The names in a header that say a column holds the word, tag, sentence or document."""
    return [name for name in names if _ROLES[role].fullmatch(name.strip(' "'))]


def header_names(line: str) -> list[str]:
    """The names in a line that is a header, such as `token tag`. Empty for any other line."""
    line = line[:1000].strip()
    names = re.split(r" *[\t,;] *" if re.search("[\t,;]", line) else " +", line)
    roles = {role for role in _ROLES if named(role, names)}
    is_prose = len(names) > 6 and not re.search("[\t,;]", line)
    return names if "word" in roles and len(roles) > 1 and not is_prose else []


def word_column(columns: Columns, starts: np.ndarray) -> str:
    """The first column that does not merely number the tokens or the sentences."""
    names, firsts = list(columns), set(starts[:200].tolist())
    if len(names) == 2 and span_labels(columns[names[0]]) and not span_labels(columns[names[1]]):
        return names[1]  # The tag comes first.
    for place, name in enumerate(names[:-1]):
        head = columns[name][:200]
        if place < len(names) - 2 and _are_ids(head, columns[names[place + 1]][:200]):
            continue
        head = [value.removesuffix(".0") for value in head]  # as pandas writes a column with gaps
        if len(head) < 3 or not all(value.isdecimal() and len(value) < 19 for value in head):
            return name
        pairs = enumerate(pairwise(map(int, head)), 1)
        steps = {b - a for row, (a, b) in pairs if row not in firsts and b > 1}
        if min(steps, default=0) < 0 or (place == len(names) - 2 and steps - {1}):
            return name
    return names[-1]


def _are_ids(values: Sequence[str], following: Sequence[str]) -> bool:
    """Whether they count up, as 1-2 and s3_t14 do, or name a file, and no tags come next."""
    shapes = {re.sub(r"\d+", "0", value) for value in values}
    if len(values) < 6 or len(shapes) > 1 or shapes == {"0"}:
        return False
    numbers = [[run.zfill(20) for run in re.findall(r"\d+", value)] for value in values]
    are_tags = 2 * sum(value.isupper() for value in following) > len(following)
    return numbers == sorted(numbers) and not are_tags


def numbered_starts(numbers: Sequence[str]) -> np.ndarray:
    """Where sentences start, from a column that numbers either them or the tokens in each."""
    steps = np.diff([int(n) if n.isdecimal() and len(n) < 19 else 0 for n in numbers])
    numbers_sentences = (steps >= 0).all() and not steps.all()
    return np.append(0, np.flatnonzero(steps != 0 if numbers_sentences else steps <= 0) + 1)


def tag_column(columns: Columns, prefer: str | None, warn: Callable[[str], None]) -> str:
    """The last column, unless it is empty, or holds nested spans or a model's predictions."""
    spans = {n: found for n in columns if (found := span_labels(columns[n])) is not None}
    names = [n for n in columns if n in spans or set(columns[n]) - {"", *BLANKS}] or list(columns)
    chosen = names[-1]
    if spans and chosen not in spans:
        other = ([name for name in spans if spans[name]] or list(spans))[-1]
        if prefer == "spans" or Counter(columns[chosen]).most_common(1)[0][0] in BLANKS:
            chosen = other
        elif prefer is None and spans[other]:
            warn(f"the tags are taken from column {chosen}; for spans, --set data.label={other}")
    rivals = [chosen]
    for before in reversed(names[: names.index(chosen)]):
        if chosen in spans and before in spans:
            shared, are_chunks = spans[before] & spans[chosen], _PHRASE in spans[before]
            if shared or not are_chunks:
                rivals.insert(0, before)
                chosen = before if shared or not spans[chosen] else chosen
        elif before not in spans and _are_rivals(columns[before], columns[chosen]):
            rivals.insert(0, chosen := before)
    if len(rivals) > 1:
        warn(
            f"columns {' and '.join(rivals)} each hold tags, as nested spans or predictions do; "
            f"column {chosen} is taken, and --set data.label=COLUMN chooses"
        )
    return chosen


def _are_rivals(left: Sequence[str], right: Sequence[str]) -> bool:
    agreeing = Counter(a for a, same in zip(left, map(operator.eq, left, right)) if same)  # noqa: B905
    if len(agreeing) > 2 and 2 * agreeing.total() > len(left):
        return True
    # A poor model is seldom right, but it still draws on the same labels.
    labels = {label for label in set(left) - {"", OUTSIDE, *BLANKS} if not label.isdecimal()}
    return bool(labels & set(agreeing)) and 4 * sum(map(labels.__contains__, right)) > 3 * len(left)

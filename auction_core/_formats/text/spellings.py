"""Other ways to write tags, such as PER_B, (PER* or - for outside, and tokens that have none."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

from auction_core._api.errors import DataError
from auction_core._formats.text.schemes import OUTSIDE

UNLABELLED = ""
"""What a reader gives for a token whose label is not known."""

UNTAGGED = "-UNTAGGED-"
"""What `predict` writes in place of the true tags of a file that had none."""

BLANKS = ("-", "_")
_OUTSIDES = (*BLANKS, "0", "o", "*")
_USUAL = re.compile(r"(?P<prefix>[BIMESLU])-(?P<label>.+)")
_OTHERS = (
    re.compile(r"(?P<prefix>[BIMESLU])[_.:](?P<label>.+)"),
    re.compile(r"(?P<label>.+)[-_](?P<prefix>[BIMESLU])"),
)
_BRACKET = re.compile(r"\(([^\s()*]+)(?:\*|\*?(\)))|\*(\))?")


def respelt(tags: list[str], note: Callable[[str, str], None] = lambda *_: None) -> list[str]:
    """The tags as B-PER and O, or UNLABELLED. A file keeps to one spelling: strays stay as is."""
    counts = Counter(tags)
    if _are_brackets(counts):
        note("spelling", "brackets")
        return _from_brackets(tags)
    changes = _changes(counts)
    if changed := [f"{old} is {new}" for old, new in changes.items() if new]:
        note("spelling", ", ".join(changed[:3]))
    return [changes.get(tag, tag) for tag in tags] if changes else tags


def in_one_case(tags: list[str], note: Callable[[str, str], None]) -> list[str]:
    """Tags of spans, where PER, per and PER. are one label. Its commonest spelling is taken."""
    counts, uses = Counter(tags), Counter[str]()
    labels = {tag: tag[2:] if _USUAL.fullmatch(tag) else tag for tag in counts if tag != OUTSIDE}
    for tag, label in labels.items():
        uses[label] += counts[tag]
    keys = {label: unicodedata.normalize("NFKC", label).casefold().strip(" .") for label in uses}
    usual = {keys[label]: label for label, _ in reversed(uses.most_common())}
    if len(usual) == len(uses):
        return tags
    meant = {label: usual[keys[label]] for label in uses}
    note("labels spelt alike", ", ".join(f"{a} is {b}" for a, b in meant.items() if a != b))
    changes = {tag: tag.removesuffix(label) + meant[label] for tag, label in labels.items()}
    return [changes.get(tag, tag) for tag in tags]


def no_true_tags(name: str, cause: str, place: str) -> DataError:
    """A model that was scored on its own predictions would seem perfect."""
    hint = f"if they are right or have been corrected, say so with --set data.label={place}"
    return DataError(f"{name} has no true tags: {cause}; {hint}")


def span_labels(values: Sequence[str]) -> set[str] | None:
    """The kinds of span that a column marks, or None if its values are not the tags of spans."""
    counts = Counter(values)
    if _are_brackets(counts):
        return {value.strip("(*)") for value in counts} - {""}
    named = _named(counts)
    if spelling := _spelling(named):
        return {match["label"] for match in map(spelling.fullmatch, named) if match}
    return set(named) if 2 * counts[OUTSIDE] > counts.total() else None


def is_span_tag(value: str) -> bool:
    """Whether a lone value is plainly such a tag, as B-PER is and the aircraft B-17 is not."""
    matches = filter(None, (spelling.fullmatch(value) for spelling in (_USUAL, *_OTHERS)))
    return value == OUTSIDE or any(match["label"][0].isalpha() for match in matches)


def _named(counts: Counter[str]) -> Counter[str]:
    marks = (OUTSIDE, UNLABELLED, *_OUTSIDES)
    return Counter({tag: count for tag, count in counts.items() if tag not in marks})


def _spelling(named: Counter[str]) -> re.Pattern[str] | None:
    for spelling in (_USUAL, *_OTHERS):
        matches = [match for match in map(spelling.fullmatch, named) if match]
        opens = spelling is _USUAL or any(match["prefix"] in "BI" for match in matches)
        if opens and 2 * sum(named[match[0]] for match in matches) > named.total():
            return spelling
    return None


def _changes(counts: Counter[str]) -> dict[str, str]:
    """Beside O, a blank says that the label is not known. In a file with no O, it stands for O."""
    named = _named(counts)
    spelling = _spelling(named)
    changes = {}
    if spelling and spelling is not _USUAL:
        matches = filter(None, map(spelling.fullmatch, named))
        changes = {match[0]: f"{match['prefix']}-{match['label']}" for match in matches}
    if named and OUTSIDE not in counts:
        mark = max(_OUTSIDES if spelling else BLANKS, key=counts.__getitem__)
        if counts[mark] > (0 if spelling else counts.total() / 2):
            changes = {mark: OUTSIDE} | changes
    # Among parts of speech, a hyphen may be the tag of a hyphen.
    are_spans = spelling or not named or counts[OUTSIDE] >= max(named.values())
    blanks = [blank for blank in (BLANKS if are_spans else "_") if blank in counts]
    return changes | {blank: UNLABELLED for blank in blanks if blank not in changes}


def _are_brackets(counts: Counter[str]) -> bool:
    return any(tag[:1] == "(" for tag in counts) and all(map(_BRACKET.fullmatch, counts))


def _from_brackets(values: list[str]) -> list[str]:
    """A bracket that is never opened, or opens inside another, stays as it is and is reported."""
    tags, label = [], None
    for value in values:
        if value[0] == "(":
            tag, label = value if label else f"B-{value.strip('(*)')}", value.strip("(*)")
        else:
            tag = f"I-{label}" if label else OUTSIDE if value == "*" else value
        tags.append(tag)
        label = None if value[-1] == ")" else label
    return tags

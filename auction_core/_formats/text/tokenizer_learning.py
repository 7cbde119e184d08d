"""Learns how a training text was split, from its spans or from its tokens."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeGuard

from auction_core._api.tokenizer import Tokenizer, WebTokenizer
from auction_core._formats.text.adaptive import (
    ADDRESS,
    JOINER,
    LETTER_OR_DIGIT,
    LONGEST_WORD,
    MARK,
    QUANTITY,
    UNSPACED,
    AdaptiveTokenizer,
    junction,
    kind_of,
    setting,
)
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.schemes import Span

_SPACED_MARK = re.compile(rf"(?<={LETTER_OR_DIGIT})( ?)({MARK})( ?)(?={LETTER_OR_DIGIT})")
_KOREAN_PARTICLES = ("는", "을", "를", "에", "의")
_FEWEST, _MAJORITY = 3, 0.75
_LONGEST_AFFIX, _SHORTEST_ENDING = 4, 4


def learns(tokenizer: Tokenizer) -> TypeGuard[AdaptiveTokenizer]:
    return type(tokenizer) is AdaptiveTokenizer and tokenizer.learn


def from_spans(
    tokenizer: AdaptiveTokenizer, texts: Iterable[tuple[str, Sequence[Span]]]
) -> AdaptiveTokenizer:
    """It cuts wherever a span began or ended inside a token, and at all places of that kind.

    An edge among digits, or among letters that have case, teaches nothing: it is likelier a slip.
    """
    found: dict[str, set[str]] = defaultdict(set)
    sides: dict[str, set[int]] = defaultdict(set)
    for word, at, opens in _inner_edges(tokenizer, texts):
        if match := JOINER.match(word, at) or JOINER.match(word, at - 1):
            mark = match.start()
            key = setting(word[mark - 1], match[0], word[mark + 1 : mark + 4])
            # An apostrophe stays with its article or its ending, as in "l'" and "'da".
            sides[key] |= {at - mark} if key == "a'a" else {0, 1}
        elif kinds := junction(word, at):
            left, right = kinds.split(" ")
            affix = word[:at] if opens else word[at:]
            if left != right or left in UNSPACED or left == "HANGUL":
                found["cuts"].add(kinds)
            elif left not in "a0" and len(affix) <= _LONGEST_AFFIX:
                found["prefixes" if opens else "suffixes"].add(affix)
    marks = {_rule(key, 0 in own, 1 in own) for key, own in sides.items()}
    return _amended(tokenizer, marks=marks, **found)


def _inner_edges(
    tokenizer: AdaptiveTokenizer, texts: Iterable[tuple[str, Sequence[Span]]]
) -> Iterator[tuple[str, int, bool]]:
    """Each token that a span cuts, the offset of the cut, and whether the span opens there."""
    for text, spans in texts:
        for start, end, _ in spans:
            for edge, opens in ((start, True), (end, False)):
                if not 0 < edge < len(text) or len(text[edge - 1 : edge + 1].strip()) < 2:
                    continue
                near = text[max(edge - LONGEST_WORD, 0) : edge], text[edge : edge + LONGEST_WORD]
                before, after = (tokenizer._plain(part)[0] for part in near)
                run, at = before + after, len(before)
                for first, last in tokenizer._spans(run):
                    if first < at < last and not ADDRESS.search(run[first:last]):
                        yield run[first:last], at - first, opens


def from_corpus(
    tokenizer: AdaptiveTokenizer,
    corpus: Corpus,
    showable: Container[str],
    split_by: Tokenizer | None,
) -> AdaptiveTokenizer:
    """It splits as the corpus is split, and keeps no word but those that are `showable`.

    `split_by` is the tokeniser that made the corpus from texts, if any did.
    """
    if type(split_by) is AdaptiveTokenizer:
        learnt = _amended(tokenizer, **{k: v for k, v in split_by if type(v) is tuple})
    else:
        learnt = _from_tokens(tokenizer, corpus, showable)
    compounds = {token: token.rpartition("-")[2] for token in corpus.tokens if "-" in token[1:]}
    if "a - a" in learnt.marks:
        compounds |= {after: after for before, after in pairwise(corpus.tokens) if before == "-"}
    ends = {end for token, end in compounds.items() if token in showable or end in showable}
    return _amended(learnt, endings=[e for e in ends if e.islower() and len(e) >= _SHORTEST_ENDING])


def _from_tokens(
    tokenizer: AdaptiveTokenizer, corpus: Corpus, showable: Container[str]
) -> AdaptiveTokenizer:
    counts, pairs = Counter(corpus.tokens), Counter(pairwise(corpus.tokens))
    scripts, segmented = _scripts(counts)
    rules = {"marks": _marks(corpus), "cuts": {f"{kind} {kind}" for kind in scripts}}
    ruled = _amended(tokenizer, **rules, units={u for u in _units(counts, pairs) if u in showable})
    words = set()
    for token, count in counts.items():
        if token not in showable or len(token) > LONGEST_WORD:
            continue
        if kind_of(token[0]) in segmented:
            words.add(token)
        elif not token.isalnum() and not any(map(str.isspace, token)):
            parts = ruled.tokens(token)
            if len(parts) < 2:
                continue
            # A full stop that was left on a common word by mistake makes no abbreviation of it.
            if count > (counts[parts[0]] / 2 if parts[1] == "." else pairs[parts[0], parts[1]]):
                words.add(token)
    return _amended(ruled, words=words)


def _marks(corpus: Corpus) -> set[str]:
    """The rules for the marks that the corpus treats otherwise than the fixed rule does.

    A mark inside a token was surely kept there. One that stands alone may have had spaces round it.
    """
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for before, token, after, in_span in _marked_tokens(corpus):
        line = f"{before} {token} {after}"
        for match in _SPACED_MARK.finditer(line):
            if not len(before) < match.start(2) <= len(before) + len(token):
                continue
            left, mark, right = match.groups()
            key = setting(line[match.start() - 1], mark, line[match.end() : match.end() + 3])
            if key[1] == "'":
                counts = key == "a's" or not (left and right) or len(before) == 1
            else:
                telling = key[1] in "-/" or key == "0.0" or (in_span and bool(left and right))
                counts = telling or not (left or right)
            seen[key][_rule(key, bool(left), bool(right)) if counts else "doubtful"] += 1
    rules = set()
    for key, own in seen.items():
        doubtful = own.pop("doubtful", 0)
        rule, count = max(own.items(), key=lambda item: item[1], default=(key, 0))
        if rule == key:
            holds = key[1] != "." and count >= _MAJORITY * (own.total() + doubtful)
        else:
            holds = count >= _MAJORITY * own.total() if key[1] in "-/'" else not own[key]
        if holds and count >= _FEWEST and WebTokenizer().tokens(f"x{key}") != f"x{rule}".split():
            rules.add(rule)
    return rules


def _marked_tokens(corpus: Corpus) -> Iterator[tuple[str, str, str, bool]]:
    """Each token that has punctuation, its neighbours, and whether one span holds all three."""
    for sentence in corpus:
        tokens = ["", *sentence.tokens, ""]
        inner = [tag.startswith("I-") for tag in ["", *(sentence.tags or ()), ""]]
        for at, token in enumerate(sentence.tokens, 1):
            if not (token.isalnum() or ADDRESS.search(token)):
                yield tokens[at - 1], token, tokens[at + 1], inner[at : at + 2] == [True, True]


def _units(counts: Counter[str], pairs: Counter[tuple[str, str]]) -> set[str]:
    """The short words that follow a number as a token of their own more often than not."""
    lead: Counter[str] = Counter()
    for (number, word), count in pairs.items():
        if number[-1].isdigit() and number[0].isdigit() and QUANTITY.fullmatch(f"0{word}"):
            lead[word] += count * (word.isalpha() and (word[0].islower() or len(word) < 3))
    for token, count in counts.items():
        for unit in () if token.isalpha() else QUANTITY.findall(token):
            lead[unit] -= count
    return {word for word, count in lead.items() if count > 1}


def _scripts(counts: Counter[str]) -> tuple[set[str], set[str]]:
    """The scripts in which spaces do not show the tokens, and those of them split into words."""
    tokens, longer = Counter[str](), Counter[str]()
    for token, count in counts.items():
        if not token.isascii() and token[0].isalpha():
            tokens[kind := kind_of(token[0])] += count
            longer[kind] += count * (sum(bool(kind_of(letter)) for letter in token) > 1)
    scripts = set(UNSPACED & tokens.keys())
    if 50 * sum(counts[particle] for particle in _KOREAN_PARTICLES) > tokens["HANGUL"]:
        scripts.add("HANGUL")
    return scripts, {kind for kind in scripts if 10 * longer[kind] > tokens[kind]}


def _rule(key: str, before: bool, after: bool) -> str:
    return key[0] + " " * before + key[1] + " " * after + key[2]


def _amended(tokenizer: AdaptiveTokenizer, **learnt: Iterable[str]) -> AdaptiveTokenizer:
    """What the tokeniser was given comes last, and so has the last word."""
    fields: dict[str, Any] = {
        name: getattr(tokenizer, name) for name in type(tokenizer).model_fields
    }
    for name, values in learnt.items():
        fields[name] = (*sorted(set(values) - set(fields[name])), *fields[name])
    fields["learn"] = False
    return AdaptiveTokenizer(**fields)

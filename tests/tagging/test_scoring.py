import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auction_core._formats.text.schemes import Span, to_spans
from auction_core._tasks.tagging.scoring import span_scores
from auction_core._tasks.tagging.tagset import Tagset
from auction_core.text import Corpus

TAGS = st.sampled_from(["O", "O", "B-A", "I-A", "B-B", "I-B"])


def count_chunks(gold, guess):
    """Count as conlleval does: in one pass, following whether the open chunk is still right."""

    def begins(before, tag):
        return tag != "O" and (tag[0] == "B" or before[2:] != tag[2:])

    def ends(before, tag):
        return before != "O" and (tag[0] != "I" or before[2:] != tag[2:])

    right = in_gold = in_guess = 0
    agreeing, before = False, ("O", "O")
    for now in zip([*gold, "O"], [*guess, "O"], strict=True):
        closed = [ends(*pair) for pair in zip(before, now, strict=True)]
        opened = [begins(*pair) for pair in zip(before, now, strict=True)]
        right += agreeing and all(closed)
        agreeing = (agreeing and not any(closed)) or (all(opened) and now[0][2:] == now[1][2:])
        in_gold, in_guess, before = in_gold + opened[0], in_guess + opened[1], now
    return right, in_gold, in_guess


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=12))
def test_scores_agree_with_conllevals_way_of_counting(pairs):
    gold, guess = zip(*pairs, strict=True)
    right, in_gold, in_guess = count_chunks(gold, guess)
    scores = span_scores(to_spans(gold, [0], "iob2"), to_spans(guess, [0], "iob2"))
    assert scores["precision"] == right / max(in_guess, 1)
    assert scores["recall"] == right / max(in_gold, 1)
    assert scores["f1"] == pytest.approx(2 * right / max(in_gold + in_guess, 1))


def test_tokens_get_part_credit_and_a_dropped_span_is_a_miss():
    scores = span_scores(
        [Span(0, 2, "A"), Span(4, 5, "B")], [Span(0, 1, "A"), Span(4, 5, "B")], [Span(7, 8, "A")]
    )
    expected = {"precision": 1 / 2, "recall": 1 / 3, "token_precision": 1, "token_recall": 1 / 2}
    assert scores == pytest.approx({**expected, "f1": 0.4})


@settings(derandomize=True, max_examples=100)
@given(st.lists(TAGS, max_size=12))
def test_chain_states_hold_the_spans_and_take_only_legal_steps(tags):
    corpus = Corpus.from_sentences([["w"] * (len(tags) + 1)], [["B-A", *tags]])
    states = Tagset.of(corpus)
    path = states.encode(corpus)
    assert states.to_spans(path) == corpus.spans() == to_spans(states.to_tags(path), [0], "iob2")
    assert states.legal()[[-1, *path], [*path, -1]].all()


def test_an_open_span_must_go_on_with_its_own_label():
    states = Tagset(("A", "B"), spans=True)
    names = [*states.names, "edge"]
    after = {
        a: {b for b, ok in zip(names, row, strict=True) if ok}
        for a, row in zip(names, states.legal(), strict=True)
    }
    assert after["B-A"] == after["I-A"] == {"I-A", "E-A"}
    assert after["E-A"] == after["S-B"] == after["O"] == {"O", "B-A", "S-A", "B-B", "S-B", "edge"}
    assert after["edge"] == after["O"]

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from auction_core import PluginError, Transform
from auction_core._api.component import decode, encode
from auction_core._api.feature import DOCUMENT, SEQUENCE, stack
from auction_core._arrays import as_block, dense
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.linear import fold
from auction_core._recipes.table import Table
from auction_core.transforms import Form, MentionIds, OneHot, OtherMentions, Smooth


class Hinge(Transform):
    kind = "test.hinge.v1"
    knot: float

    def apply(self, x):
        return np.maximum(x - self.knot, 0.0)


def make_table(seed=0, rows=40):
    rng = np.random.default_rng(seed)
    sequences = np.sort(rng.integers(0, 8, rows))
    columns = {
        "a": rng.normal(size=rows),
        "b": rng.normal(size=rows),
        "block": rng.normal(size=(rows, 4)),
        "word": rng.choice(["The", "the", "cat", "Sat"], rows).astype(object),
    }
    return Table(columns, sequences=sequences, documents=sequences // 3)


TABLE = make_table()
A, B, BLOCK, WORD = map(TABLE.feature, TABLE.names)


def test_identity_is_the_recipe_and_not_the_name_or_the_order_of_factors():
    assert A * B == B * A
    assert (A * B) * A == A * (A * B)
    assert Hinge(knot=1).of(A) == Hinge(knot=1.0).of(A).named("other")
    assert len({Hinge(knot=1).of(A), Hinge(knot=2).of(A), Hinge(knot=1).of(B), A * B, A * A}) == 5
    assert BLOCK[1:][1] == BLOCK[2] == BLOCK[-2]


def test_names_read_like_formulas():
    assert (A * B * A).name == "a^2 * b"
    assert Hinge(knot=0.5).of(A).name == "hinge(a, knot=0.5)"
    assert (A.named("a - 1") * B).name == "(a - 1) * b"
    words = OneHot(levels=("the", "cat")).of(WORD).shift(-1, within=TABLE.feature(SEQUENCE))
    assert words[1].name == "[word = cat]@-1"
    assert BLOCK[1:3].name == "block#1..2"


def test_fields_survive_encoding_with_arrays_nan_and_nested_models():
    class Inner(BaseModel):
        pairs: dict[str, float]

    class Rich(Transform):
        kind = "test.rich.v1"
        basis: np.ndarray
        fill: float
        inner: Inner

    rich = Rich(basis=np.eye(2), fill=np.nan, inner=Inner(pairs={"$array": np.inf}))
    arrays = {}
    again = Rich.model_validate(decode(encode(rich, arrays), arrays))
    assert again == rich and hash(again) == hash(rich)
    assert np.isnan(again.fill) and again.inner.pairs == {"$array": np.inf}
    assert again != rich.model_copy(update={"basis": 2 * np.eye(2)})


def test_a_field_that_cannot_be_saved_is_refused_when_the_feature_is_made():
    class Holder(Transform):
        kind = "test.holder.v1"
        thing: object

    with pytest.raises(PluginError, match=r"Holder.*cannot be saved"):
        Holder(thing=len).of(A)
    with pytest.raises(PluginError, match="takes Features"):
        Hinge(knot=0).of(np.zeros(3))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda x: x[1:], r"returned shape \(39,\)"),
        (lambda x: x.sum(), r"returned shape \(\)"),
        (lambda x: x.__iadd__(1), "read-only"),
        (lambda x: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_transform_that_breaks_its_contract_is_named(body, message):
    class Faulty(Transform):
        kind = "test.faulty.v1"

        def apply(self, x):
            return body(x)

    with pytest.raises(PluginError, match=rf"test\.faulty\.v1.*{message}"):
        Evaluator(TABLE).rows(Faulty().of(A))


@pytest.mark.parametrize("offset", [-50, -2, -1, 1, 3])
def test_a_shift_stops_at_the_ends_of_a_sequence(offset):
    ids, evaluator = TABLE[SEQUENCE], Evaluator(TABLE)
    inside = [0 <= i + offset < 40 and ids[i + offset] == ids[i] for i in range(40)]
    for name, blank in (("a", 0.0), ("word", "")):
        expected = [TABLE[name][i + offset] if inside[i] else blank for i in range(40)]
        shifted = TABLE.feature(name).shift(offset, within=TABLE.feature(SEQUENCE))
        assert evaluator.rows(shifted).tolist() == expected


def test_a_rowwise_transform_sees_each_distinct_word_once():
    sizes = []

    class Length(Transform):
        kind = "test.length.v1"
        rowwise = True

        def apply(self, words):
            sizes.append(len(words))
            return np.array([len(word) for word in words], float)

    assert Evaluator(TABLE).rows(Length().of(WORD)).tolist() == [3.0] * 40
    assert sizes == [4]


def every_form_of_term():
    sequences, documents = TABLE.feature(SEQUENCE), TABLE.feature(DOCUMENT)
    words = OneHot(levels=("the", "cat", "sat")).of(Form(form="lower").of(WORD))
    smooth = Smooth(length=3, side="left").of(BLOCK, sequences)
    elsewhere = OtherMentions().of(
        BLOCK.shift(1, within=sequences), MentionIds().of(WORD, documents)
    )
    return [
        *(A, BLOCK[2], BLOCK[:3], A * BLOCK, stack([A, BLOCK[1:3], words[0]])),
        *(words, words[1], words.shift(-1, within=sequences)[2], words[0] * B),
        *(smooth[1], smooth[2:], elsewhere[:2], Hinge(knot=0).of(smooth[0])),
    ]


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.sampled_from(every_form_of_term()), max_size=8), st.sampled_from([1, 3]))
def test_folded_scores_equal_the_plain_sum(terms, classes):
    rng = np.random.default_rng(0)
    pairs = [(term, rng.normal(size=(term.width, classes))) for term in terms]
    intercept = rng.normal(size=classes)
    expected = np.tile(intercept, (40, 1))
    for term, weights in pairs:
        expected += as_block(dense(Evaluator(TABLE).rows(term))) @ weights
    folded = fold(pairs, intercept, TABLE.feature(SEQUENCE))
    np.testing.assert_allclose(as_block(Evaluator(TABLE).rows(folded)), expected, atol=1e-6)
    assert folded.uses_fit


def test_chosen_rows_and_blocks_equal_the_whole_value():
    terms, rows = every_form_of_term(), np.array([1, 5, 6, 30])
    whole = [as_block(dense(Evaluator(TABLE).rows(term))) for term in terms]
    seen = []
    for positions, block in Evaluator(TABLE).blocks(terms, rows):
        expected = np.hstack([whole[position][rows] for position in positions])
        np.testing.assert_allclose(as_block(dense(block)), expected)
        seen += positions
    assert sorted(seen) == list(range(len(terms)))

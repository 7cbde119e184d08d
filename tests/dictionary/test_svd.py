import numpy as np
import pytest

from auction_core.text import Tokenizer
from featurizers import AttributeDictionary
from featurizers.dictionary.counting import count
from featurizers.dictionary.matrix import ContextMatrix, blocks_of
from featurizers.dictionary.resources import Resources
from featurizers.dictionary.settings import resolve
from featurizers.dictionary.svd import factor

RANK = 4


@pytest.fixture(scope="module")
def chain():
    """Text from a hidden Markov model with five states of 30 words each."""
    random = np.random.default_rng(0)
    moves = random.dirichlet([0.4] * 5, 5) * 0.4 + 0.6 * np.roll(np.eye(5), 1, axis=1)
    state, words = 0, []
    for chance, word in zip(random.random(40_000), random.integers(30, size=40_000), strict=True):
        state = int(np.searchsorted(moves[state].cumsum(), chance))
        words.append("vwxyz"[state] + "abcde"[word % 5] + "fghijk"[word // 5])
    return words


def neighbours(text, words, offset):
    rows = np.array([words.index(word) for word in text])
    table = np.zeros((len(words), len(words)))
    np.add.at(table, (rows[: -abs(offset)], rows[abs(offset) :]), 1)
    return table if offset > 0 else table.T


@pytest.mark.parametrize(
    ("preset", "scaling"), [("syntax", "sqrt"), ("syntax", "cca"), ("meaning", "sqrt")]
)
def test_factors_agree_with_a_dense_svd(chain, preset, scaling):
    settings, resources = resolve(preset, {"scaling": scaling, "window": 1}), Resources()
    counts = count([chain], settings, Tokenizer(), resources)
    left, right = (neighbours(chain, counts.words, offset) for offset in (-1, 1))
    table = np.hstack([left, right]) if preset == "syntax" else left + right
    power = 0.75 if preset == "meaning" else 1
    scaled = table / np.sqrt(np.outer(table.sum(axis=1), table.sum(axis=0) ** power))
    u, d, vt = np.linalg.svd(np.sqrt(scaled) if scaling == "sqrt" else scaled)
    if scaling == "cca":
        assert d[0] == pytest.approx(1)

    rank = RANK if preset == "syntax" else 2
    matrix = ContextMatrix(blocks_of(counts), settings, resources)
    spectrum, bundles = factor(matrix, rank, sides=preset == "syntax")
    kept = slice(1, rank + 1)
    signs = np.sign(np.sum(bundles["word"] * u[:, kept], axis=0))
    np.testing.assert_allclose(spectrum, d[kept], rtol=1e-3)
    np.testing.assert_allclose(bundles["word"] * signs, u[:, kept] * d[kept], atol=5e-3)
    if preset == "syntax":
        sides = np.vstack([bundles["left"], bundles["right"]])
        np.testing.assert_allclose(sides * signs, vt[kept].T, atol=5e-3)


@pytest.mark.parametrize("bits", [8, 4])
def test_the_hidden_states_are_recovered(chain, bits):
    dictionary = AttributeDictionary.build([chain], rank=RANK + 1, bits=bits)
    for word in dictionary.words:
        assert {other[0] for other, _ in dictionary.neighbors(word, count=29)} == {word[0]}

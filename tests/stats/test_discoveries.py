"""Lists with a false-discovery rate, and the choice of controls, against independent sums."""

import numpy as np
from scipy import stats

from auction_core._fitting.findings.controls import Controls
from auction_core._fitting.findings.groups import Group, finest
from auction_core._stats.discoveries import q_values


def test_with_no_groups_the_list_is_benjamini_and_hochbergs():
    p = np.random.default_rng(0).random(30) ** 4
    expected = stats.false_discovery_control(np.r_[p, np.ones(10)])[:30]
    np.testing.assert_allclose(q_values(p, 40), expected)
    groups = [Group((at,)) for at in range(30)]
    listed, found = finest(groups, dict(zip(groups, p, strict=True)), 40, 0.05)
    np.testing.assert_allclose([found[group] for group in groups], expected)
    assert sorted(group.members[0] for group in listed) == np.flatnonzero(expected <= 0.05).tolist()


def test_a_member_is_listed_in_its_groups_place_and_only_if_that_passes():
    first, second = Group((0,)), Group((1,))
    pair = Group((0, 1), (first, second), weight=2)
    assert finest([pair], {pair: 0.009, first: 0.5, second: 0.5}, 10, 0.05)[0] == [pair]
    assert finest([pair], {pair: 0.009, first: 0.004, second: 0.5}, 10, 0.05)[0] == [first]
    assert finest([pair], {pair: 0.011, first: 0.004, second: 0.5}, 10, 0.05)[0] == []


def test_controls_are_chosen_as_if_the_barred_terms_had_never_been_in_the_base():
    x = np.random.default_rng(0).normal(size=(5000, 6))
    x[:, 3] = x[:, 0] + 0.3 * x[:, 3]  # the one proxy of the barred term 0
    x[:, 5] += x[:, 0] + x[:, 1]
    controls = Controls(np.corrcoef(x.T), np.arange(6) < 2)
    barred, bars = np.isin(np.arange(6), [0, 5]), np.full((1, 6), 0.01)
    assert sorted(controls.choose(barred, [5], bars, 4)) == [1, 3]
    assert sorted(controls.choose(np.arange(6) == 5, [5], bars, 4)) == [0, 1]

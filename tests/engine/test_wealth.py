import numpy as np
import pytest
from engine.arena import (
    CONSTANT,
    COPY_OF_FIRST,
    NULLS,
    SIGNALS,
    Crosser,
    auctions,
    examples,
    fixed,
    hold,
    ledger,
    listed,
    problem,
)
from hypothesis import given
from numpy.testing import assert_allclose

from auction_core import Account, ConfigError
from auction_core._engine import bidders


@examples(60)
@given(auctions())
def test_wealth_is_conserved_and_never_negative(auction):
    selection = hold(**auction)
    rounds = selection.ledger.to_frame()
    wealth, accepted = rounds.filter(like="wealth."), rounds.outcome == "accepted"
    assert (wealth >= 0).all(axis=None)
    expected = auction["alpha"] + (rounds.payout - rounds.bid).cumsum()
    assert_allclose(wealth.sum(axis=1), expected, atol=1e-12)
    assert (rounds.payout == auction["payout"] * accepted).all()
    assert (rounds.bid <= np.array(auction["passes"])[rounds["pass"] - 1]).all()
    assert (rounds.bid[rounds.outcome == "spanned"] == 0).all()
    assert (rounds.p_value <= rounds.level)[accepted].all()
    assert (rounds.level <= rounds.groupby("candidate").bid.cumsum() + 1e-15).all()
    assert [term.round for term in selection.fit.terms] == rounds.index[accepted].tolist()


@examples(20)
@given(auctions())
def test_a_level_is_its_bid_unless_the_same_model_refused_the_candidate_before(auction):
    rounds = ledger(**{**auction, "batch": 1})
    rounds["model"] = (rounds.outcome == "accepted").cumsum().shift(fill_value=0)
    tested = rounds[rounds.outcome != "spanned"]
    floors = tested.groupby(["candidate", "model"])["level"].shift(fill_value=0)
    assert_allclose(tested.bid, (tested.level - floors) / (1 - floors), atol=1e-15)


def test_a_revisit_is_discounted_only_while_the_model_stands():
    experts = {
        "null": listed(NULLS[0], revisit=True, bidder=fixed(0.01)),
        "late": listed(SIGNALS[0], from_pass=3, bidder=fixed(0.02)),
    }
    rounds = ledger(experts, alpha=0.5, passes=[0.25] * 4)
    assert rounds.expert.tolist() == ["null", "null", "late", "null", "null"]
    assert_allclose(rounds.level, [0.01, 0.0199, 0.02, 0.01, 0.0199])


def test_a_revisit_in_a_batch_with_an_acceptance_is_not_discounted_afterwards():
    experts = {"all": listed(*NULLS[:2], SIGNALS[0], revisit=True, bidder=fixed(0.001))}
    rounds = ledger(experts, passes=[0.25] * 2, batch=5)
    assert rounds.outcome.tolist() == ["refused", "refused", "accepted", "refused", "refused"]
    assert_allclose(rounds.level, 0.001)


def test_taxes_and_royalties_worked_on_paper():
    waiting = {"use": Crosser.kind, "bidder": fixed(0)}
    experts = {
        "main": listed(NULLS[0], SIGNALS[0], bidder=fixed(0.01)),
        "taxed": {**waiting, "income": "taxes"},
        "royal": {**waiting, "income": "payouts"},
        "copies": {**waiting, "income": "payouts", "spawn": True},
    }
    expected = [[0.0395, 0.0005, 0, 0], [0.029 + 0.03, 0.001, 0.01, 0.01]]
    assert_allclose(ledger(experts).filter(like="wealth."), expected)


@pytest.mark.parametrize("batch", [1, 5])
def test_an_exhausted_expert_leaves_its_wealth_to_the_others(batch):
    experts = {
        "brief": listed(*SIGNALS[:2], share=9),
        "long": listed(*NULLS, bidder={"use": "finite"}),
    }
    rounds = ledger(experts, batch=batch)
    assert rounds["wealth.brief"].iloc[-1] == 0
    assert rounds.bid.sum() > 0.149


def test_wealth_waits_for_an_expert_of_a_later_pass():
    experts = {
        "early": listed(SIGNALS[0], bidder=fixed(0.01)),
        "late": listed(NULLS[0], from_pass=2),
    }
    assert_allclose(ledger(experts, passes=[0.25] * 2).bid, [0.01, 0.09])


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial"])
def test_constant_spanned_and_repeated_candidates_cost_nothing(family):
    offers = listed(0, CONSTANT, COPY_OF_FIRST, 0, (CONSTANT, COPY_OF_FIRST), bidder=fixed(0.01))
    rounds = ledger({"all": offers}, problem(family))
    assert rounds.outcome.tolist() == ["accepted", "spanned", "spanned", "spanned"]
    assert_allclose(rounds["wealth.all"], 0.09)


def test_a_bundle_is_one_discovery_less_its_spanned_columns():
    selection = hold({"all": listed((0, 1, CONSTANT, COPY_OF_FIRST, 2))})
    assert [term.feature.width for term in selection.fit.terms] == [3]
    assert selection.ledger.to_frame().payout.tolist() == [0.05]


def test_a_payout_above_alpha_is_refused():
    with pytest.raises(ConfigError, match="at most alpha"):
        hold({"all": listed(0)}, payout=0.051)


def test_the_four_bidders():
    account = Account(wealth=0.6, refusals=3, remaining=5)
    universal = 0.6 * 2.0 ** -(2 + 1) / 2.865  # log* 4 = log 4 + log log 4
    assert bidders.Finite().bid(account) == pytest.approx(0.12)
    assert bidders.Geometric(rate=0.5).bid(account) == pytest.approx(0.3)
    assert bidders.Universal().bid(account) == pytest.approx(universal)
    assert bidders.Usual().bid(account) == pytest.approx(0.12)
    assert bidders.Usual().bid(Account(wealth=0.6, refusals=3)) == pytest.approx(universal)

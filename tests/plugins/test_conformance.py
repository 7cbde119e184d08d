"""Each check fails on a component that is faulty in just that way."""

import random
import re
from itertools import count

import numpy as np
import pytest

from auction_core import Bidder, ConfigError, Expert, Featurizer, Transform
from auction_core._tasks.tagging.generated import generated_corpus
from auction_core.testing import check_component
from featurizers.tokens.indicators import Indicators


def transform(apply, **claims):
    namespace = {"__module__": __name__, "kind": "test.step.v1", **claims}
    return type("Step", (Transform,), {**namespace, "apply": staticmethod(apply)})()


def giving(step, *columns):
    class Giving(Featurizer):
        kind = "test.giving"

        def features(self, view):
            return [step.of(*map(view.column, columns or ["balance"]))]

    return Giving()


def offering(start=lambda view: (), react=lambda view, verdict: ()):
    methods = {"start": staticmethod(start), "react": staticmethod(react)}
    return type(
        "Offering", (Expert,), {"__module__": __name__, "kind": "test.offering", **methods}
    )()


def bidding(bid):
    namespace = {"__module__": __name__, "kind": "test.bidding", "bid": staticmethod(bid)}
    return type("Bidding", (Bidder,), namespace)()


def failed(component, **options):
    with pytest.raises(AssertionError) as caught:
        check_component(component, **options)
    return set(re.findall(r"^  (\w+): ", str(caught.value), re.MULTILINE))


def filled(x):
    return np.nan_to_num(x)


def in_place(x):
    x[np.isnan(x)] = 0
    return x


def popping(texts):
    return np.array([float(bool(text and text.pop())) for text in texts])


class Scaled(Transform):
    kind = "test.scaled.v1"
    by: float = 1.0

    def apply(self, x):
        return filled(x) * self.by + vars(self).get("forgotten", 0)


def test_a_sound_component_passes():
    check_component(giving(transform(filled, rowwise=True)))
    check_component(offering(start=lambda view: [Scaled().of(view.column("rate"))]))
    check_component(bidding(lambda account: account.wealth / 2))


@pytest.mark.parametrize(
    ("component", "checks"),
    [
        (giving(transform(lambda x: np.log(filled(x)))), {"finite", "unseen"}),
        (giving(transform(lambda x: 2 * x)), {"unseen"}),
        (giving(transform(lambda x: 1 / filled(x)), "amount"), {"unseen"}),
        (
            giving(
                transform(lambda x: np.array([list("ABC").index(v or "A") for v in x])), "grade"
            ),
            {"unseen"},
        ),
        (giving(transform(in_place)), {"read_only"}),
        (giving(transform(lambda x: filled(x) - np.nanmean(x))), {"alone"}),
        (
            giving(transform(lambda x: filled(x) - np.nanmean(x), rowwise=True)),
            {"alone", "rowwise"},
        ),
        (giving(transform(lambda x: np.square(filled(x)), linear=True)), {"linear"}),
        (giving(transform(lambda x: filled(x) + 1, linear=True)), {"linear"}),
        (
            giving(transform(lambda a, b: filled(a - b), commutative=True), "balance", "count"),
            {"commutative"},
        ),
        (giving(transform(filled, kind="test.unversioned")), {"saving"}),
        (
            offering(start=lambda view: [Scaled(by=random.random()).of(view.column("rate"))]),
            {"deterministic"},
        ),
        (offering(start=lambda view: [view.column("word")]), {"finite"}),
        (offering(start=lambda view: [view.values(view.column("rate"))]), {"running"}),
        (offering(start=lambda view: view.values(view.column("rate")).sort()), {"read_only"}),
        (
            offering(react=lambda view, verdict: view.values(verdict.features[0]).tolist() and ()),
            {"running"},
        ),
        (bidding(lambda account: account.wealth / account.remaining), {"finite", "deterministic"}),
        (bidding(lambda account: account.wealth - 0.01), {"finite"}),
        (bidding(lambda account: account.wealth * random.random()), {"deterministic"}),
    ],
)
def test_a_fault_fails_its_own_checks_and_no_other(component, checks):
    assert failed(component) == checks


def test_values_that_change_between_calls_are_found():
    calls = count()
    assert "deterministic" in failed(giving(transform(lambda x: filled(x) + next(calls))))


def test_a_change_inside_a_list_of_tokens_is_found():
    assert "read_only" in failed(giving(transform(popping), "tokens"))


def test_state_outside_the_fields_is_found():
    step = Scaled()
    vars(step)["forgotten"] = 5.0
    assert failed(giving(step)) == {"saving"}


def test_a_registered_component_must_register_its_transforms():
    featurizer = giving(Scaled())
    check_component(featurizer, plugins=[type(featurizer), Scaled])
    with pytest.raises(AssertionError, match="must also return Scaled"):
        check_component(featurizer, plugins=[type(featurizer)])


def test_an_expert_that_offers_nothing_does_not_pass():
    with pytest.raises(AssertionError, match="nothing was checked"):
        check_component(offering())


def test_a_check_can_be_skipped_by_name():
    centred = giving(transform(lambda x: filled(x) - np.nanmean(x)))
    check_component(centred, skip=["alone"])
    with pytest.raises(ConfigError, match="did you mean 'alone'"):
        check_component(centred, skip=["alon"])


def test_the_authors_own_data_and_groups_are_used():
    expert = offering(start=lambda view: [transform(np.log).of(*view.group("mine"))])
    features = {"mine": {"use": "columns", "options": {"columns": "income"}}}
    data = {"income": np.arange(1.0, 41), "town": ["a", "b"] * 20}
    assert failed(expert, data=data, features=features) == {"unseen"}


def test_a_class_is_refused_in_place_of_an_instance():
    with pytest.raises(TypeError, match="an instance"):
        check_component(Expert)


def test_a_corpus_can_be_the_data():
    corpus = generated_corpus(10, seed=0)
    check_component(Indicators(forms=["shape"]), data=corpus, features={})
    with pytest.raises(AssertionError, match="unknown column 'amount'"):
        check_component(Indicators(column="amount"), data=corpus, features={})

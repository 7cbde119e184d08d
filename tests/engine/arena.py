"""Small auctions on one block of generated columns, with experts whose offers a test dictates."""

import functools
import itertools
import warnings

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from stats.samples import FAMILIES, response_of

from auction_core import AuctionWarning, Bidder, Expert, Featurizer, Transform
from auction_core._config.document import Document
from auction_core._config.plan import make_plan
from auction_core._config.schema import Config
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.selection import Selector
from auction_core._plugins.registry import Registry
from auction_core._recipes.table import Table

ROWS, WIDTH = 300, 24
SIGNALS = (0, 1, 2, 3)
NULLS = tuple(range(4, 22))
CONSTANT, COPY_OF_FIRST = 22, 23


class Noise(Transform):
    kind = "test.noise.v1"
    seed: int

    def apply(self, x):
        return np.random.default_rng(self.seed).normal(size=len(x))


class Times(Transform):
    kind = "test.times.v1"
    factor: float

    def apply(self, x):
        return self.factor * x


class Listed(Expert):
    """Offers these columns in order. A list of columns is a bundle."""

    kind = "test.listed"
    columns: tuple[int | tuple[int, ...], ...]
    counted: bool = True

    def start(self, view):
        offers = [view.column("x")[key] for key in self.columns]
        return offers if self.counted else iter(offers)


class Endless(Expert):
    """Offers, for ever, fresh noise, the same noise, or fresh names for a constant."""

    kind = "test.endless"
    offers: str = "noise"

    def start(self, view):
        constant = view.column("x")[CONSTANT]
        for count in itertools.count():
            if self.offers == "constants":
                yield Times(factor=count).of(constant)
            elif self.offers == "noise":
                yield Noise(seed=count).of(constant)
            else:
                yield from itertools.repeat(Noise(seed=0).of(constant))


class Crosser(Expert):
    """Multiplies the candidates of `accepted` verdicts by a few columns, drawn at random or not."""

    kind = "test.crosser"
    accepted: bool = True
    random: bool = False

    def react(self, view, verdict):
        if verdict.accepted == self.accepted and len(verdict.features[0].name) < 12:
            for column in view.rng.integers(WIDTH, size=3) if self.random else range(3):
                yield verdict.features[0] * view.column("x")[column]


class Picked(Featurizer):
    kind = "test.picked"
    columns: tuple[int, ...]

    def features(self, view):
        return [view.column("x")[key] for key in self.columns]


class Fixed(Bidder):
    kind = "test.fixed"
    amount: float

    def bid(self, account):
        return self.amount


PLUGINS = [Listed, Endless, Crosser, Picked, Fixed, Noise, Times]


def problem(family="gaussian", *, seed=0, rows=ROWS, clustered=False, dtype=np.float64):
    """The response depends on the `SIGNALS`, ever less, and on the product of the first two."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, WIDTH))
    x[:, CONSTANT], x[:, COPY_OF_FIRST] = 3, 2 * x[:, 0] + 1
    y = x[:, :4] @ [2, 1.5, 1, 0.7] + x[:, 0] * x[:, 1] + rng.normal(size=rows)
    cuts = {"binomial": [0], "multinomial": [-1, 1]}
    response = np.digitize(y, cuts[family]) if family in cuts else y
    clusters = np.arange(rows) // 3 if clustered else None
    return Dataset(
        Table({"x": x}), FAMILIES[family], response_of(family, response, clusters=clusters), dtype
    )


def listed(*columns, counted=True, **terms):
    return {"use": Listed.kind, "options": {"columns": columns, "counted": counted}, **terms}


def endless(offers, **terms):
    return {"use": Endless.kind, "options": {"offers": offers}, **terms}


def fixed(amount):
    return {"use": Fixed.kind, "options": {"amount": amount}}


@functools.cache
def _registry(*plugins):
    return Registry([*PLUGINS, *plugins])


def selector(experts, *, plugins=(), checkpoint=None, locked=(), **rules):
    features = {"locked": {"use": Picked.kind, "options": {"columns": locked}}}
    rules["locked"] = ["locked"] if locked else []
    document = Document(
        {"task": "test", "auction": rules, "features": features, "experts": experts}
    )
    plan = make_plan(document, _registry(*plugins), ["test"], lambda task: Config)
    return Selector(plan, checkpoint)


def hold(experts, data=None, **options):
    """The Proceeds of one auction, which no plugin may stop."""
    auctioneer = selector(experts, **options)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", AuctionWarning)
        selection = auctioneer.select(data or problem())
    if auctioneer.fault:
        raise auctioneer.fault
    return selection


def ledger(experts, data=None, **options):
    return hold(experts, data, **options).ledger.to_frame()


def examples(count):
    return settings(max_examples=count, derandomize=True, deadline=None, database=None)


_COLUMN = st.integers(0, WIDTH - 1)
_COLUMNS = st.lists(_COLUMN | st.lists(_COLUMN, min_size=2, max_size=3), max_size=15)
_BIDDERS = st.sampled_from(
    [{"use": name} for name in ("usual", "finite", "universal", "geometric")]
    + [fixed(amount) for amount in (0, 0.004, 100)]
)
_INCOMES = st.sampled_from(
    [
        {},
        {"share": 0.01},
        {"income": "taxes"},
        {"income": "payouts", "share": 2},
        {"income": "payouts", "spawn": True},
    ]
)


@st.composite
def auctions(draw, *, random_experts=True):
    """The keyword arguments of `hold` for a random auction, which has signals to find."""
    passes = draw(st.lists(st.sampled_from([1e-8, 1e-3, 0.25]), min_size=1, max_size=3))
    crosser = {
        "accepted": st.booleans(),
        "random": st.booleans() if random_experts else st.just(False),
    }
    others = st.one_of(
        st.builds(lambda keys, counted: listed(*keys, counted=counted), _COLUMNS, st.booleans()),
        st.sampled_from([endless("noise"), endless("constants")]),
        st.fixed_dictionaries(crosser).map(lambda given: {"use": Crosser.kind, "options": given}),
    )
    experts = {"main": listed(*draw(st.permutations(range(10))), revisit=draw(st.booleans()))}
    for index, expert in enumerate(draw(st.lists(others, min_size=1, max_size=4))):
        experts[f"other{index}"] = {
            **expert,
            **draw(_INCOMES),
            "bidder": draw(_BIDDERS),
            "revisit": draw(st.booleans()),
            "from_pass": draw(st.integers(1, len(passes))),
            "order": draw(st.sampled_from(["newest", "oldest"])),
        }
    alpha = draw(st.sampled_from([0.01, 0.05, 0.5]))
    family = draw(st.sampled_from(["gaussian", "binomial", "multinomial"]))
    return {
        "experts": experts,
        "data": problem(family, seed=draw(st.integers(0, 9)), clustered=draw(st.booleans())),
        "alpha": alpha,
        "payout": alpha * draw(st.sampled_from([1, 0.3, 0])),
        "tax": draw(st.sampled_from([0.05, 0, 1])),
        "royalty": draw(st.sampled_from([0.4, 0, 1])),
        "batch": draw(st.sampled_from([1, 4, 50])),
        "passes": passes,
        "max_rounds": 120,
    }

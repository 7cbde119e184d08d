"""What a table in parts does not cover. It is refused before a row is read."""

from auction_core._api.family import Family
from auction_core._distributed.context import ComputeContext
from auction_core._fitting.selection import Selector
from auction_core._stats.families.gaussian import Gaussian
from auction_core._stats.families.log_link import Gamma, Poisson, Tweedie
from auction_core._stats.families.logistic import Binomial, Multinomial
from auction_core._tasks.coverage import refuse_what_needs_all_rows
from auction_core._tasks.table.config import TableConfig

_FAMILIES = (Gaussian, Binomial, Multinomial, Poisson, Gamma, Tweedie)


def check_family(family: Family | None, context: ComputeContext) -> None:
    if family is not None and type(family) not in _FAMILIES:
        raise context.refuse(f"the family {family.kind}")


def check_fit(selector: Selector[TableConfig], context: ComputeContext) -> None:
    plan, config = selector.plan, selector.plan.config
    check_family(plan.family, context)
    if len(config.data.clusters()) > 1:
        raise context.refuse("two columns in data.cluster")
    if config.auction.sample is not None:
        raise context.refuse("auction.sample")
    for key in ("tables", "cap", "start", "offset"):
        if getattr(config.model, key):
            raise context.refuse(f"model.{key}")
    if selector.stability:
        raise context.refuse("--stability")
    refuse_what_needs_all_rows(plan, context)

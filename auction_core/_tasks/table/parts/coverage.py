"""What a table in parts does not cover. It is refused before a row is read."""

from auction_core._api.family import Family
from auction_core._distributed.context import ComputeContext
from auction_core._fitting.selection import Selector
from auction_core._tasks.coverage import refuse_what_needs_all_rows
from auction_core._tasks.table.config import TableConfig


def check_family(family: Family | None, context: ComputeContext) -> None:
    if family is not None and family.joint:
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

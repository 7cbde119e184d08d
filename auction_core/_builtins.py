"""The core's own components. They arrive through the hook, as any plugin's do."""

from auction_core._api.hooks import hookimpl


@hookimpl
def auction_components() -> list[type]:
    from auction_core._api import feature, linear
    from auction_core._engine import bidders
    from auction_core._formats.tables.readers import TABLE_READERS

    return [
        *(bidders.Finite, bidders.Geometric, bidders.Universal, bidders.Usual),
        *(feature.Column, feature.Pick, feature.Product, feature.Shift, feature.Stack),
        *(linear.Combine, linear.HeldOut, linear.InverseLink),
        *TABLE_READERS,
    ]

"""The core's own components. They arrive through the hook, as any plugin's do."""

from auction_core._api.hooks import hookimpl


@hookimpl
def auction_components() -> list[type]:
    from auction_core._api import feature, linear, shapes, tokenizer, trees
    from auction_core._engine import bidders
    from auction_core._fitting.learners.scikit import Sklearn
    from auction_core._fitting.ridge import Ridge
    from auction_core._formats.tables.readers import TABLE_READERS
    from auction_core._formats.text.readers import TEXT_READERS
    from auction_core._model import preparation
    from auction_core._stats.families import cox, gaussian, log_link, logistic, multilabel, ordinal

    return [
        *(bidders.Finite, bidders.Geometric, bidders.Universal, bidders.Usual),
        *(feature.Column, feature.Pick, feature.Product, feature.Shift, feature.Stack),
        *(gaussian.Gaussian, logistic.Binomial, logistic.Multinomial, multilabel.Multilabel),
        *(log_link.Poisson, log_link.Gamma, log_link.Tweedie, ordinal.Ordinal, cox.Cox),
        *(preparation.Clip, preparation.Fill, preparation.Lower, preparation.Tokens),
        *(linear.Combine, linear.HeldOut, linear.InverseLink, linear.Penalised, Ridge, Sklearn),
        *(shapes.Grid, shapes.Knots, shapes.Levels, trees.Trees),
        *TABLE_READERS,
        *TEXT_READERS,
        *(tokenizer.Tokenizer, tokenizer.WebTokenizer),
    ]

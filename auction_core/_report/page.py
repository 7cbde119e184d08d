"""HTML: the whole report, and the short card that a notebook shows."""

import base64
from typing import Any

import jinja2

from auction_core._formats.problems import counted
from auction_core._model import findings_text
from auction_core._report.contents import Contents
from auction_core._report.plots import PLOTS, draw
from auction_core._report.style import MUTED, as_svg, colour

_PAGE_TERMS, _CARD_TERMS = 3000, 15


def page(contents: Contents, *, title: str, data_name: str) -> str:
    """One page with no script and no link to anything outside it."""
    images = {}
    for name in PLOTS | contents.charts:
        if figure := draw(name, contents):
            images[name] = "data:image/svg+xml;base64," + base64.b64encode(as_svg(figure)).decode()
    assessment = contents.assessment
    labels = assessment.confusions.labels if assessment and assessment.confusions else ()
    return _render(
        "page.html",
        contents,
        title=title,
        data_name=data_name,
        images=images,
        why_not={name: reason for name, (_, reason) in PLOTS.items()},
        label_colours={label: colour(at) for at, label in enumerate(labels)},
        assessment=assessment,
        review=contents.review,
        events=contents.events,
        seed=contents.seed,
        charts=contents.charts.values(),
        ratio=contents.ratio,
        ratio_colours=[colour(0), colour(1)],
        most_terms=_PAGE_TERMS,
    )


def card(contents: Contents) -> str:
    return _render("card.html", contents, most_terms=_CARD_TERMS)


def _render(template: str, contents: Contents, **names: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("auction_core._report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=_number, counted=counted, p_text=findings_text.p_text)
    colours = {name: colour(at) for at, name in enumerate(contents.experts)}
    return environment.get_template(template).render(
        model=contents.description,
        found=contents.findings,
        findings_text=findings_text,
        in_logs=contents.in_logs,
        effects=contents.profile.effects,
        unit=contents.score_unit,
        expert_colours={**colours, None: MUTED},
        **names,
    )


def _number(value: float | None, spec: str = ",") -> str:
    return "–" if value is None else format(value, spec)

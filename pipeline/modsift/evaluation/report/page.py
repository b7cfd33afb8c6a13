"""One HTML file that needs no other, and no network."""

import base64
import hashlib
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from modsift.evaluation.checks import CheckMetrics
from modsift.evaluation.metrics import format_interval, format_metric
from modsift.evaluation.report.details import Details
from modsift.evaluation.run import Results, Verdict, best_model, ranking
from modsift.version import __version__

_FOLDER = Path(__file__).with_name("templates")
_FULL_SHADE = 4
"""The effect, in log-odds, of a word with the deepest shade. It is the same for every comment and model."""


def _percent(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1%}"


def _shaded(spans: list[tuple[str, float]]) -> list[tuple[str, float, float]]:
    """Add the depth of each word's shade, from 0 to 1."""
    return [(text, effect, min(abs(effect) / _FULL_SHADE, 1)) for text, effect in spans]


def render(
    dataset: str,
    reports: Results,
    verdict: Verdict,
    caveats: list[str],
    details: dict[str, Details],
    checks: dict[str, dict[str, CheckMetrics]],
) -> str:
    """Return the page. Users' text is escaped, and the page's policy lets no script run but its own.

    `checks` are by the data's name, and then by model.
    """
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(metric=format_metric, percent=_percent, count="{:,.0f}".format, shaded=_shaded)
    environment.filters.update(interval=format_interval)
    script, style = ((_FOLDER / name).read_text(encoding="utf-8") for name in ("page.js", "page.css"))
    return environment.get_template("page.html").render(
        dataset=dataset,
        reports=reports,
        details=details,
        checks=checks,
        best=best_model(reports),
        ranked=ranking(reports),
        verdict=verdict,
        caveats=caveats,
        full_shade=_FULL_SHADE,
        version=__version__,
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )

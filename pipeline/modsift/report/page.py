"""One HTML file that needs no other, and no network."""

import base64
import hashlib
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from modsift.config.errors import ModsiftError
from modsift.evaluation.metrics import format_figure
from modsift.evaluation.results import Reports, best_model
from modsift.version import __version__

_FOLDER = Path(__file__).parent


def _percent(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1%}"


def _shaded(spans: list[tuple[str, float]]) -> list[tuple[str, float, float]]:
    """Add each word's share of the strongest effect."""
    strongest = max((abs(effect) for _, effect in spans), default=0) or 1
    return [(text, effect, abs(effect) / strongest) for text, effect in spans]


def render(dataset: str, reports: Reports, details: Reports, checks: Reports | None = None) -> str:
    """Users' text is escaped, and the page's policy lets no script run but its own."""
    if not reports:
        raise ModsiftError(f"The dataset {dataset} has no evaluated model. Run: dvc repro")
    environment = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(figure=format_figure, percent=_percent, count="{:,.0f}".format, shaded=_shaded)
    script, style = ((_FOLDER / name).read_text(encoding="utf-8") for name in ("page.js", "page.css"))
    return environment.get_template("page.html").render(
        dataset=dataset,
        reports=reports,
        details=details,
        checks=checks,
        best=best_model(reports),
        version=__version__,
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )

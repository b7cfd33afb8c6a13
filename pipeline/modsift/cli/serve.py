"""`modsift serve`, its demo, and `modsift match-thresholds` for those who come from Perspective."""

import os
import shlex
from collections.abc import Callable
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from modsift.cli.options import Encoding, Format, ModelName, NoQuotes, Query, SheetName, given, local, option
from modsift.core.builtin import BUILTIN
from modsift.core.errors import ModsiftError, needs_extra, require
from modsift.core.urls import absolute_queue
from modsift.data.readers.sheet import Reading
from modsift.serve.settings import ALERT_WEBHOOK, SECRETS, ServeSettings, named_sources
from modsift.workspace.layout import WEBHOOK_SECRET

_DEFAULTS = ServeSettings()
FOLDER = Path("modsift-demo")
USUAL, FEW = [0.5, 0.7, 0.8, 0.9], 30


def _pairs(option: str, given: list[str] | None) -> dict[str, str]:
    pairs = [each.partition("=") for each in given or []]
    if not all(name and label for name, _, label in pairs):
        raise ModsiftError(f"{option} takes NAME=LABEL.")
    return {name: label for name, _, label in pairs}


class Listening(NamedTuple):
    settings: ServeSettings
    host: str
    port: int
    workers: int

    def serve(self, sources: dict[str, str], started: Callable[[str], object] = lambda _: None) -> None:
        from modsift.serve.process import run, start_logging
        from modsift.serve.service import Service
        from modsift.serve.workers import run_workers

        start_logging()
        if self.workers > 1:
            run_workers(sources, self.settings, self.host, self.port, self.workers, started)
        else:
            run(Service(sources, self.settings), self.host, self.port, started)


def _listening(
    port: Annotated[int, option("N", "0 takes any free port.", min=0, max=65535)] = 8000,
    host: Annotated[
        str, option("ADDRESS", "0.0.0.0 opens it to the network. A queue then needs --api-key.")
    ] = "127.0.0.1",
    workers: Annotated[int, option("N", "Processes that share the port.", min=1, max=128)] = 1,
    api_key: Annotated[str | None, option("KEY", "Ask clients for it.", envvar="MODSIFT_API_KEY")] = None,
    attribute: Annotated[
        list[str] | None, option("NAME=LABEL", "Answer a Perspective attribute with a label.")
    ] = None,
    category: Annotated[
        list[str] | None, option("NAME=LABEL", "Answer an OpenAI category with a label.")
    ] = None,
    language: Annotated[
        list[str] | None, option("CODE", "Refuse Perspective requests that name any other.")
    ] = None,
    general: Annotated[
        str | None,
        option("MODEL", "Answers the attributes and categories that a model lacks, as builtin can."),
    ] = None,
    cors_origin: Annotated[
        list[str] | None, option("ORIGIN", "Let pages from https://HOST call the server, or * for all.")
    ] = None,
    discourse: Annotated[str | None, option("URL", "The Discourse forum in which to flag posts.")] = None,
    discourse_user: Annotated[
        str | None, option("NAME", "The staff user who flags them. By default the key's own, or else system.")
    ] = None,
    max_body: Annotated[
        int | None, option("BYTES", "Of one request.", min=1, show_default=str(_DEFAULTS.max_body))
    ] = None,
    max_batch: Annotated[int, option("N", "Texts in one request.", min=1)] = _DEFAULTS.max_batch,
    max_waiting: Annotated[
        int, option("N", "Requests that may wait for scores.", min=1)
    ] = _DEFAULTS.max_waiting,
    reload_seconds: Annotated[
        float, option("S", "How often to look for a new model.")
    ] = _DEFAULTS.reload_seconds,
    rules: Annotated[Path | None, option("FILE", "The community's rules, as YAML.")] = None,
    review_budget: Annotated[
        str | None, option("SHARE", "Send at most this share of traffic to people, such as 5%.")
    ] = None,
    shadow: Annotated[str | None, option("[NAME=]MODEL", "Score beside the live model, and compare.")] = None,
    queue: Annotated[
        str | None,
        option("URL", "Keep a review queue, in sqlite:///queue.db or postgresql://USER@HOST/NAME."),
    ] = None,
    audit_rate: Annotated[
        str | None, option("SHARE", "The random sample of all traffic that people decide. Default: 2%.")
    ] = None,
    retention_days: Annotated[float | None, option("N", "Delete the queue's older items.")] = None,
    webhook: Annotated[
        str | None,
        option("URL", "Tell it each decision, signed with $MODSIFT_WEBHOOK_SECRET or start's own."),
    ] = None,
    alert_webhook: Annotated[
        str | None, option("URL", f"Tell it of alerts. Default: ${ALERT_WEBHOOK}, or else --webhook.")
    ] = None,
    on_alert: Annotated[str | None, option("COMMAND", "Run it then too, such as 'modsift retrain'.")] = None,
    check_seconds: Annotated[
        float, option("S", "How often to look for alerts and expired items.")
    ] = _DEFAULTS.check_seconds,
) -> Listening:
    with needs_extra("serve", "Serving"):
        require("fastapi")
        from modsift.serve.access import listening_address

    if api_key is not None and not api_key.strip():
        raise ModsiftError("The API key is empty. Give one, or leave --api-key out.")
    if queue and alert_webhook is None:
        alert_webhook = os.environ.get(ALERT_WEBHOOK, "").strip() or None
    values = {
        "api_key": api_key and api_key.strip(),
        "attributes": _pairs("--attribute", attribute),
        "categories": _pairs("--category", category),
        "languages": [code.strip() for each in language or [] for code in each.split(",")],
        "cors_origins": [each.lower().removesuffix("/") for each in cors_origin or []],
        "discourse_user": discourse_user,
        "max_batch": max_batch,
        "max_waiting": max_waiting,
        "reload_seconds": reload_seconds,
        "check_seconds": check_seconds,
        **{name: os.environ.get(variable, "").strip() or None for name, variable in SECRETS.items()},
        **given(max_body=max_body, general=general, discourse=discourse, rules=rules),
        **given(review_budget=review_budget, shadow=shadow, queue=queue, audit_rate=audit_rate),
        **given(
            retention_days=retention_days, webhook=webhook, alert_webhook=alert_webhook, on_alert=on_alert
        ),
    }
    settings = ServeSettings.parse(values, "The options")
    return Listening(settings, listening_address(host, settings), port, workers)  # before the queue is made


def _with_server_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the parameters of `_listening` in place of the command's `**options`."""
    *own, _ = signature(command).parameters.values()
    parameters = [*own, *signature(_listening).parameters.values()]
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


@_with_server_options
def serve(
    model: ModelName = BUILTIN,
    more: Annotated[
        list[str] | None, typer.Argument(help="For several models, give each as NAME=MODEL.")
    ] = None,
    **options: Any,
) -> None:
    """Score over HTTP, for clients of Perspective and OpenAI too. The built-in model needs no training."""
    _listening(**options).serve(named_sources([model, *(more or [])]))


def _from_inside(path: str | None) -> str | None:
    """Return a model's folder as it is called from inside the workspace. Any other name stays."""
    return str(Path(path).absolute()) if path and path != BUILTIN and Path(path).is_dir() else path


def _for_the_site(url: str, key: str | None, secret: str) -> list[str]:
    if not key:
        return [f"The webhook's secret is in {WEBHOOK_SECRET.absolute()}."]
    values = [f"  Address: {url}", f"  Site key: {key}", f"  Webhook secret: {secret}"]
    return ["", "Give these to your site. The key is not stored:", "", *values]


def _start(folder: Path, name: str | None, options: dict[str, Any], is_demo: bool = False) -> None:
    with needs_extra("all", "modsift start"):
        for package in ("dvc", "prefect", "alembic"):
            require(package)
        from modsift.rules.book import Rules
        from modsift.workspace import start
        from modsift.workspace.learner import Learner

    folder, queue = folder.absolute(), options.get("queue")
    if is_demo:
        start.check_demo(folder)
    options |= {key: _from_inside(options.get(key)) for key in ("general", "shadow")}
    options["queue"] = queue or start.QUEUE
    listening = _listening(**options)
    settings = listening.settings
    if settings.rules:
        Rules.read(settings.rules)  # before anything is made
    connects = settings.webhook and not settings.webhook_secret
    changes = {
        "general": settings.general or BUILTIN,
        "general_is_floor": True,
        "rules": settings.rules and settings.rules.absolute(),
        "audits_more_at_first": "audit_rate" not in settings.model_fields_set,
    }

    def invite(url: str) -> None:
        key = start.demo_key(community) if is_demo else start.first_key(community)
        lines = _for_the_site(url, start.site_key(community), start.webhook_secret()) if connects else []
        if not key:
            lines += [
                f"A lost key is replaced with: modsift account reset NAME --queue {shlex.quote(queue_url)}"
            ]
        else:
            lines += ["", "Open this link, which signs you in. Keep it, as it is not stored:", ""]
            lines += [f"  {url}/review#key={key}", ""]
        if is_demo:
            lines.append(
                "The sample is model-written and model-labelled. Decide 50 comments, and it retrains."
            )
        print(*lines, "Ctrl-C stops the server. The same command starts it again.", sep="\n", flush=True)
        Learner(community).start()

    with start.started(folder, name, queue and absolute_queue(queue), settings.languages) as community:
        queue_url = absolute_queue(community.queue)
        if connects:
            changes["webhook_secret"] = start.webhook_secret()
        settings = settings.model_copy(update=changes | {"queue": queue_url})
        listening._replace(settings=settings).serve(community.sources, invite)


@_with_server_options
def start(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="It keeps the queue and the models.", callback=local)
    ],
    name: Annotated[
        str | None, option("NAME", "Of the model, as in NAME@live. Default: the folder's.")
    ] = None,
    **options: Any,
) -> None:
    """Moderate a community: serve a model, keep a queue, and learn from each decision."""
    _start(folder, name, options)


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Its workspace.", callback=local)] = FOLDER,
    port: Annotated[int, option("N", "0 takes any free port.", min=0, max=65535)] = 8000,
) -> None:
    """Do as start does, with the sample's comments in the queue."""
    _start(folder, "demo", {"port": port}, is_demo=True)


def match_thresholds(
    model: ModelName,
    file: Annotated[list[str], typer.Argument(help="Comments, with the scores that Perspective gave them.")],
    scores: Annotated[str, option("COL", "Perspective's scores.")],
    threshold: Annotated[
        list[float] | None, option("SCORE", "One that you use. Default: 0.5, 0.7, 0.8 and 0.9.", min=0, max=1)
    ] = None,
    attribute: Annotated[str, option("NAME", "The attribute or label that the scores are of.")] = "TOXICITY",
    text: Annotated[list[str] | None, option("COL", "The comments. Default: as for predict.")] = None,
    encoding: Encoding = "utf-8",
    format: Format = None,
    query: Query = None,
    sheet: SheetName = None,
    no_quotes: NoQuotes = False,
) -> None:
    """Find the thresholds that flag the same share of a file as Perspective's scores did."""
    from modsift.registry.models import locate
    from modsift.serve.perspective.thresholds import both_scores, match

    (name, _, load), reading = locate(model), Reading(encoding, sheet, not no_quotes, format, query)
    theirs, ours, unscored = both_scores(load(), file, scores, attribute, text or [], reading)
    print(
        f"{attribute} of {name}, on {len(ours):,} comments."
        + f" Left out {unscored:,} with no readable text or no score." * bool(unscored)
    )
    print("Perspective's threshold    Flagged  The model's threshold    Flagged  Flagged by both")
    matches = [match(theirs, ours, each) for each in threshold or USUAL]
    for each in matches:
        shares = [f"{count / len(ours):.2%}" for count in each[2:]]
        print(f"{each.theirs:>23}{shares[0]:>11}{each.ours:>23}{shares[1]:>11}{shares[2]:>17}")
    if few := [str(each.theirs) for each in matches if each.flagged_by_them < FEW]:
        print(f"Perspective flagged fewer than {FEW} comments at {', '.join(few)}, so that match is rough.")

"""Changing params.yaml, with its comments kept and nothing written unless the result is valid."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from modsift.config.dataset import Dataset
from modsift.config.decisions import DecisionSettings
from modsift.config.errors import ModsiftError
from modsift.config.files import atomic
from modsift.config.layout import PARAMS, check_name
from modsift.config.params import Params, read_document
from modsift.models.registry import family_settings, tracked, trainable

SECTIONS = ("sources", "datasets", "runs", "checks", "tasks", "starts", "policies")
"""dvc.yaml has stages for each of their entries."""


def write_document(document: Any, path: Path = PARAMS) -> None:
    yaml = YAML()
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda out, _: out.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    with atomic(path) as draft:
        yaml.dump(document, draft)


@contextmanager
def editing() -> Iterator[Any]:
    document = read_document()
    Params.parse(document, str(PARAMS))
    for section in SECTIONS:
        document.setdefault(section, CommentedMap())
    yield document
    Params.parse(document, str(PARAMS))
    for section in (document[name] for name in SECTIONS):
        # An empty section reads as `{}`, and would go on in that style.
        section.fa.set_block_style() if section else section.fa.set_flow_style()
    write_document(document)


def complete_params(path: Path = PARAMS) -> bool:
    """Write out what dvc.yaml reads and an earlier release lacked. Return whether there was any."""
    document = read_document(path)
    params = Params.parse(document, str(path))
    gaps = [
        (key, name) for key in params.runs for name in ("code", "role") if name not in document["runs"][key]
    ]
    for key, name in gaps:
        run = document["runs"][key]
        run.insert(list(run).index("needs") + 1, name, getattr(params.runs[key], name))
    lacking = [name for name in params.datasets if "decisions" not in document["datasets"][name]]
    for name in lacking:
        document["datasets"][name]["decisions"] = DecisionSettings().model_dump()
    if changed := bool(lacking or gaps or set(SECTIONS) - set(document)):
        for section in SECTIONS:
            document.setdefault(section, {})
        write_document(document, path)
    return changed


def add_source(document: Any, name: str, source: str | list[str]) -> None:
    Params.parse(
        {"version": document["version"], "sources": {name: source}}, str(PARAMS)
    )  # before a URL is contacted or shown
    document["sources"][name] = source


def check_new(document: Any, name: str, kind: str = "dataset", section: str = "datasets") -> None:
    try:
        check_name(name)
    except ValueError as error:
        raise ModsiftError(str(error)) from error
    if name in document[section]:
        command = {"dataset": "dataset remove", "policy": "policy remove"}.get(
            kind, f"policy remove --{kind}"
        )
        raise ModsiftError(
            f"The {kind} '{name}' exists already. Edit it in {PARAMS}, or run: modsift {command} {name}"
        )


def add_dataset(document: Any, name: str, dataset: Dataset) -> None:
    check_new(document, name)
    entry = dataset.model_dump(exclude_none=True)
    entry["ingest"] = {key: value for key, value in entry["ingest"].items() if value not in ([], {})}
    entry["decisions"] = dataset.decisions.model_dump()
    if dataset.ingest.quotes:
        del entry["ingest"]["quotes"]
    if not dataset.ingest.columns:
        del entry["ingest"]["encoding"]
    # Steps that are written out would override a later change of preset.
    entry["preprocess"] = {"preset": dataset.preprocess.preset}
    document["datasets"][name] = entry


def free_key(section: Any, key: str) -> str:
    while key in section:
        key += "_"
    return key


def add_run(document: Any, dataset: str, family: str, model: str, values: dict[str, Any]) -> None:
    """Every setting is written out, so that `dvc exp run -S` finds it and no new default changes it."""
    settings = family_settings(trainable(family), values, f"The {family} settings")
    if (file := settings.watch()) and not Path(file).exists():
        raise ModsiftError(f"There is no file {file}.")
    runs = document["runs"]
    if any((run["dataset"], run["model"]) == (dataset, model) for run in runs.values()):
        raise ModsiftError(
            f"The dataset {dataset} has a model '{model}' already. Give the new one another --name."
        )
    runs[free_key(runs, f"{dataset}-{model}")] = {  # 'a-b' with 'c' meets 'a' with 'b-c'
        "dataset": dataset,
        "model": model,
        "family": family,
        **tracked(family, settings),
        "settings": settings.model_dump(),
    }


def remove_checks(document: Any, chosen: Callable[[Any], bool]) -> None:
    """Their figures go too, which is what makes the report stage stale."""
    for key in [key for key, check in document["checks"].items() if chosen(check)]:
        Path(document["checks"].pop(key)["output"]).unlink(missing_ok=True)

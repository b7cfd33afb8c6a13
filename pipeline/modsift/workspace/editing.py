"""Changing params.yaml, with its comments kept and nothing written unless the result is valid."""

from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from ruamel.yaml.comments import CommentedMap

from modsift.core.errors import ModsiftError
from modsift.core.settings import check_name
from modsift.core.yaml import PARAMS, styled, write_yaml
from modsift.workspace.code import is_released_pipeline
from modsift.workspace.defaults import SECTIONS
from modsift.workspace.params import Params, load_params, read_document
from modsift.workspace.plan import plan, write_plan
from modsift.workspace.upgrade import as_format_2, upgrade


@contextmanager
def editing() -> Iterator[CommentedMap]:
    """Yield the document, with every section. A workspace of an older release is upgraded on success."""
    Params.of(stored := read_document())
    document, sections = as_format_2(stored), ["sources", *SECTIONS]
    for section in sections:
        document[section] = document.get(section) or CommentedMap()
    yield document
    for section in (name for name in sections if not document[name]):
        del document[section]
    plan(params := Params.of(document))
    if document is not stored or is_released_pipeline():
        print("The workspace is of an older release, and is upgraded for this change.", *upgrade(), sep="\n")
    write_yaml(PARAMS, document)
    write_plan(params)


def check_new(entries: Container[str], name: str, kind: str) -> None:
    if check_name(name) in entries:
        command = f"{kind} remove" if kind in ("dataset", "policy") else f"policy remove --{kind}"
        raise ModsiftError(
            f"The {kind} '{name}' exists already. Edit it in {PARAMS}, or run: modsift {command} {name}"
        )


def remove_checks(document: CommentedMap, chosen: Callable[[str, str], bool]) -> None:
    """Remove the checks that are `chosen` by name and bundle, and delete their metrics."""
    for check in load_params().check_runs.values():
        if chosen(check.name, check.bundle):
            Path(check.output).unlink(missing_ok=True)
    for key, each in list(document["checks"].items()):
        each["models"] = styled([one for one in each["models"] if not chosen(each.get("name") or key, one)])
        if not each["models"]:
            del document["checks"][key]

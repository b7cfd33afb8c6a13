"""Changing params.yaml, with its comments kept and nothing written unless the result is valid."""

import copy
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from ruamel.yaml.comments import CommentedMap

from modsift.core.errors import ModsiftError
from modsift.core.settings import PARAMS, check_name, styled
from modsift.workspace.code import is_released_pipeline
from modsift.workspace.comments import split_comments, write_with_comments
from modsift.workspace.defaults import SECTIONS
from modsift.workspace.format1_edits import apply_edit, fits_format_1
from modsift.workspace.layout import STAGES_FILE
from modsift.workspace.outputs import check_free
from modsift.workspace.params import Params, load_params
from modsift.workspace.plan import output_folders, plan, write_plan
from modsift.workspace.upgrade import as_format_2, upgrade

_NEW = ("queues", "references")
"""The groups of plan.yaml for which the first dvc.yaml of format 2 has no stage."""


def _lacks_stages(params: Params) -> bool:
    stages = STAGES_FILE.read_text(encoding="utf-8")
    return any(
        entries and f"plan.{group}" not in stages for group, entries in plan(params).items() if group in _NEW
    )


@contextmanager
def editing() -> Iterator[CommentedMap]:
    """Yield the document in format 2, with every section.

    A workspace of release 0.1.0 keeps its dvc.yaml for as long as that can run it, and is then upgraded.
    """
    before = load_params()
    stored, comments = split_comments(PARAMS.read_text(encoding="utf-8"))
    document, sections = as_format_2(stored), ["sources", *SECTIONS, "erased"]
    for section in sections:
        document[section] = document.get(section) or CommentedMap()
    unedited = copy.deepcopy(document)
    yield document
    plan(params := Params.of(document))
    check_free(output_folders(params) - output_folders(before))
    if document is not stored and is_released_pipeline() and fits_format_1(params):
        apply_edit(stored, unedited, document)
        write_with_comments(PARAMS, stored, comments)
        print("This workspace has the files of release 0.1.0. To rerun less, run: modsift upgrade")
    else:
        if document is not stored or is_released_pipeline() or _lacks_stages(params):
            print("This older workspace is upgraded for this change.", *upgrade(), sep="\n")
        for section in (name for name in sections if not document[name]):
            del document[section]
        write_with_comments(PARAMS, document, comments if document is stored else {})
        write_plan(params)
    kept = {check.output for check in load_params().check_runs.values()}
    for check in (each for each in before.check_runs.values() if each.output not in kept):
        Path(check.output).unlink(missing_ok=True)


def check_new(entries: Container[str], name: str, kind: str) -> None:
    if check_name(name) in entries:
        command = f"{kind} remove" if kind in ("dataset", "policy") else f"policy remove --{kind}"
        raise ModsiftError(
            f"The {kind} '{name}' exists already. Edit it in {PARAMS}, or run: modsift {command} {name}"
        )


def remove_checks(document: CommentedMap, chosen: Callable[[str, str], bool]) -> None:
    """Remove the checks that are `chosen` by name and bundle. `editing` then deletes their metrics."""
    for key, each in list(document["checks"].items()):
        each["models"] = styled([one for one in each["models"] if not chosen(each.get("name") or key, one)])
        if not each["models"]:
            del document["checks"][key]
            if (source := Path(each["ingest"].get("source") or "")).match("data/sources/check-*"):
                document["sources"].pop(source.name, None)

"""Changing params.yaml, with its comments kept and nothing written unless the result is valid."""

from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from pathlib import Path

from ruamel.yaml.comments import CommentedMap

from modsift.core.errors import ModsiftError
from modsift.core.settings import PARAMS, check_name, styled
from modsift.workspace.document import SECTIONS, split_comments, write_with_comments
from modsift.workspace.outputs import check_free
from modsift.workspace.params import Params
from modsift.workspace.plan import output_folders, write_plan
from modsift.workspace.upgrade import check_stages, current_params


@contextmanager
def editing() -> Iterator[CommentedMap]:
    """Yield the document, with every section."""
    before = current_params()
    document, comments = split_comments(PARAMS.read_text(encoding="utf-8"))
    sections = ["sources", *SECTIONS, "erased"]
    for section in sections:
        document[section] = document.get(section) or CommentedMap()
    yield document
    params = Params.of(document)
    check_stages(params)
    check_free(output_folders(params) - output_folders(before))
    for section in sections:
        if not document[section]:
            del document[section]
    write_with_comments(PARAMS, document, comments)
    write_plan(params)
    kept = {check.output for check in params.check_runs.values()}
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
            source = Path(each["ingest"].get("source") or "")
            if source.match("data/sources/check-*"):
                document["sources"].pop(source.name, None)

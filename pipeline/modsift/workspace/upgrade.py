"""Bringing a workspace up to the installed release. Its data, labels, models and registry stay."""

import re
import shutil
from itertools import count
from pathlib import Path

from ruamel.yaml.comments import CommentedMap

from modsift.core.errors import ModsiftError
from modsift.core.files import atomic
from modsift.core.settings import PARAMS, read_yaml, styled, yaml_bytes
from modsift.migrations.params import from_format_1
from modsift.workspace.code import link_code
from modsift.workspace.document import (
    SECTIONS,
    copy_remarks,
    entry,
    model_entry,
    name_models,
    split_comments,
    with_comments,
    without_defaults,
)
from modsift.workspace.layout import CODE, NO_FILE, PLAN, STAGE_SETTINGS, STAGES_FILE
from modsift.workspace.params import PARAMS_VERSION, Params, load_params, read_document
from modsift.workspace.plan import plan, write_plan
from modsift.workspace.template import TEMPLATE, managed_files, new_document

_OUTDATED = (
    "This workspace has the files of an older modsift. To bring them up to date, with backups and with your "
    "settings, labels, models and registry kept, run: modsift upgrade"
)


def _reads_plan(folder: Path) -> bool:
    return PLAN.name in (folder / STAGES_FILE).read_text(encoding="utf-8")


def current_params() -> Params:
    """Return the settings of a workspace that is to be run or changed."""
    document = read_document()
    if document["version"] < PARAMS_VERSION or not _reads_plan(Path()):
        raise ModsiftError(_OUTDATED)
    return Params.of(document)


def check_stages(params: Params) -> None:
    """Refuse settings for which an older dvc.yaml lacks a stage, or would overlook a file."""
    needed = {"reports/policies/curves/"} if params.starts else set()
    for group, entries in plan(params).items():
        for paths in entries.values():
            needed.add(f"plan.{group}")
            needed.update(f"item.{name}" for name, path in paths.items() if path != NO_FILE)
    stages = STAGES_FILE.read_text(encoding="utf-8")
    if not all(each in stages for each in needed):
        raise ModsiftError(_OUTDATED)


def check_flows(module: str) -> None:
    """Refuse flows that are missing, or that start their stages in a way that this release lacks."""
    for path in (Path("flows", f"{module}.py"), retrain := Path("flows/retrain.py")):
        if not path.is_file():
            raise ModsiftError(f"{path} is missing. Run: modsift upgrade")
    if "runner.repro" not in retrain.read_text(encoding="utf-8"):
        raise ModsiftError(_OUTDATED)


def as_format_2(old: CommentedMap) -> CommentedMap:
    params, values, document = Params.of(old), from_format_1(old), new_document()
    for run in params.runs.values():
        values["datasets"][run.dataset]["models"][run.model] = model_entry(run.model, run.family, run.values)
    entries = {section: values.pop(section, {}) for section in SECTIONS}
    document.update(styled(without_defaults(values, Params.of)))
    for section, each in entries.items():
        if each:
            document[section] = CommentedMap({name: entry(section, name, each[name]) for name in each})
    copy_remarks(old, document)
    for stored in old.get("runs", {}).values():
        models = document["datasets"][stored["dataset"]].get("models")
        if isinstance(models, dict):
            copy_remarks(stored.get("settings"), models[stored["model"]])
    return document


def _with_own_stages(path: Path) -> tuple[bytes, list[str]]:
    """Return this release's dvc.yaml with what the user added to theirs, and the stages that cannot stay."""
    ours, theirs = read_yaml(TEMPLATE / STAGES_FILE), read_yaml(path)
    added = {name: stage for name, stage in theirs.get("stages", {}).items() if name not in ours["stages"]}
    lost = [
        name
        for name, stage in added.items()
        if re.search(r"\$\{(code|runs|checks)\b|data/linked", str(stage))
    ]
    variables = [
        each for each in theirs.get("vars", []) if each not in (*ours["vars"], {"code": CODE.as_posix()})
    ]
    if added.keys() <= set(lost) and theirs.keys() <= ours.keys() and not variables:
        return (TEMPLATE / STAGES_FILE).read_bytes(), lost
    ours["vars"].extend(variables)
    ours["stages"].update({name: stage for name, stage in added.items() if name not in lost})
    ours.update({key: value for key, value in theirs.items() if key not in ours})
    return yaml_bytes(ours), lost


def _with_named_models(path: Path) -> dict[str, bytes]:
    """Return params.yaml by its name, if any dataset's models are not yet a mapping."""
    load_params(path)  # a fault in the file gets its usual message
    document, comments = split_comments(path.read_text(encoding="utf-8"))
    changed = [name_models(dataset) for dataset in document.get("datasets", {}).values()]
    return {str(PARAMS): with_comments(document, comments)} if any(changed) else {}


def upgrade(folder: Path = Path()) -> list[str]:
    """Rewrite what is out of date, keeping a copy of each file. Return a sentence on each change."""
    document = read_document(folder / PARAMS)
    for new in (PLAN, STAGE_SETTINGS):
        if (folder / new).exists() and not _reads_plan(folder):
            raise ModsiftError(f"{folder / new} exists, and this release would overwrite it. Rename it.")
    files = {name: (TEMPLATE / name).read_bytes() for name in managed_files()}
    files[str(STAGES_FILE)], lost = _with_own_stages(folder / STAGES_FILE)
    if document["version"] != PARAMS_VERSION:
        document = as_format_2(document)
        files[str(PARAMS)] = yaml_bytes(document)
    else:
        files |= _with_named_models(folder / PARAMS)
    params = Params.of(document)
    plan(params)
    lines = []
    for name, content in files.items():
        target = folder / name
        if target.exists():
            if target.read_bytes() == content:
                continue
            backups = (folder / f"{name}.{number}.bak" for number in count(1))
            backup = next(path for path in backups if not path.exists())
            shutil.copyfile(target, backup)
            lines.append(f"Rewrote {name}. The old one is {backup}.")
        with atomic(target) as draft:
            draft.write_bytes(content)
    if write_plan(params, folder):
        lines.append(f"Wrote {PLAN}. Commit it.")
    link_code(folder)
    return lines + [
        f"Your stage {name} reads what {PARAMS} no longer holds. It is only in the backup." for name in lost
    ]

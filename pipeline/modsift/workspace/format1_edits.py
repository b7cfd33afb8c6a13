"""Writing a change into a params.yaml of release 0.1.0, so that its dvc.yaml can stay as it is."""

from collections.abc import Mapping
from typing import Any

from pydantic_core import to_jsonable_python
from ruamel.yaml.comments import CommentedMap

from modsift.core.settings import styled
from modsift.features.settings import EncoderSettings
from modsift.workspace.layout import POLICIES, Layout
from modsift.workspace.params import Params

_NONE = ".none"


def fits_format_1(params: Params) -> bool:
    """Return whether that dvc.yaml can run these models. It cannot wait for an ensemble that teaches."""
    if params.references or any(each.ingest.queue for each in params.datasets.values()):
        return False
    if params.loans or any(
        run.tier == "alone" or run.settings.outside_model() for run in params.runs.values()
    ):
        return False
    return all(other.tier == "base" for run in params.runs.values() for other in params.others(run))


def _encoder(settings: EncoderSettings) -> dict[str, object]:
    return settings.model_dump() | {"watch": settings.folder or _NONE}


def _spelled_out(document: Mapping[str, Any], stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return a document of format 2 with every key that the released dvc.yaml reads."""
    params, values = Params.of(document).keyed_as(stored), to_jsonable_python(document)
    for name, dataset in params.datasets.items():
        entry = values["datasets"][name] = {"language": dataset.language} | values["datasets"][name]
        entry.pop("models", None)
        for section in ("validation", "preprocess", "embed", "graph", "decisions"):
            entry.setdefault(section, {})
        entry["ingest"].setdefault("source", _NONE)
        entry["embed"].setdefault("file", _NONE)
    values["runs"] = {
        key: {
            "dataset": run.dataset,
            "model": run.model,
            "family": run.family,
            "code": run.family,
            "needs": run.settings.needs if run.tier == "base" else "teacher",
            "watch": run.settings.watch() or _NONE,
            "role": "teacher" if run.tier == "base" else "student",
            "settings": to_jsonable_python(run.values),
        }
        for key, run in params.runs.items()
    }
    values["checks"] = {
        key: {
            "name": check.name,
            "bundle": check.bundle,
            "output": check.output,
            "flagged": check.entry.flagged,
            "ingest": {"source": _NONE} | check.entry.ingest.model_dump(mode="json", exclude_defaults=True),
        }
        for key, check in params.check_runs.items()
    }
    for name, task in params.tasks.items():
        values["tasks"][name].pop("group", None)
        values["tasks"][name] |= {
            "dataset": task.dataset or POLICIES,
            "rows": Layout(task.dataset).data("validated").as_posix() if task.dataset else _NONE,
            "policy": task.policy or _NONE,
            "family": task.group,
        }
    for name, start in params.starts.items():
        given = values["starts"][name] | {"encoder": _encoder(start.encoder)}
        values["starts"][name] = {"languages": [], "learner": {}, "training": {}} | given
    for name, policy in params.policies.items():
        values["policies"][name] |= {
            "examples": policy.examples or _NONE,
            "encoder": _encoder(policy.encoder),
            "start": Layout(POLICIES).start(policy.start).as_posix() if policy.start else _NONE,
        }
    return values


def _patch(stored: CommentedMap, before: Mapping[str, Any], after: Mapping[str, Any]) -> None:
    for key in before.keys() - after.keys():
        stored.pop(key, None)
    for key, value in after.items():
        if key in before and value == before[key]:
            continue
        if isinstance(value, dict) and stored.get(key) and isinstance(stored[key], dict):
            _patch(stored[key], before.get(key, {}), value)
        else:
            stored[key] = styled(value)


def apply_edit(stored: CommentedMap, before: Mapping[str, Any], after: Mapping[str, Any]) -> None:
    """Make in `stored` the change between two documents of format 2, and leave the rest of it."""
    _patch(stored, _spelled_out(before, stored), _spelled_out(after, stored))

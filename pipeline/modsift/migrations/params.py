"""Reading the params.yaml of format 1, which also held what DVC needed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from modsift.core.errors import ModsiftError
from modsift.core.settings import PARAMS


def _given(value: Any) -> Any:
    """Return plain data, without the keys that name no file."""
    if isinstance(value, Mapping):
        return {key: _given(each) for key, each in value.items() if each != ".none"}
    return list(map(_given, value)) if isinstance(value, list) else value


def _convert(values: dict[str, Any]) -> None:
    for dataset in values.get("datasets", {}).values():
        dataset["models"] = {}
        band = dataset.get("decisions", {}).get("band", {})
        # Every default was written out, and this one sent most traffic to people.
        if band.get("recall") == 0.95:
            del band["recall"]
    for run in values.pop("runs", {}).values():
        family = {"family": run["family"]} if run["family"] != run["model"] else {}
        values["datasets"][run["dataset"]]["models"][run["model"]] = family | run.get("settings", {})
    checks: dict[str, Any] = {}
    for key, check in values.get("checks", {}).items():
        entry = {"name": check["name"], "ingest": check["ingest"], "flagged": check.get("flagged", [])}
        alike = (name for name, each in checks.items() if each | entry == each)
        name = next(alike, key if check["name"] in checks else check["name"])
        checks.setdefault(name, entry | {"models": []})["models"].append(check["bundle"])
    values["checks"] = {
        key: each | {"name": None} if each["name"] == key else each for key, each in checks.items()
    }
    for task in values.get("tasks", {}).values():
        task.pop("rows", None)
        task.update(
            group=task.pop("family", None), dataset=None if task.get("catalog") else task.get("dataset")
        )
    for entry in (*values.get("starts", {}).values(), *values.get("policies", {}).values()):
        entry.get("encoder", {}).pop("watch", None)  # it repeats the encoder's folder
    for start in values.get("starts", {}).values():
        if "families" in start.get("trial", {}):
            start["trial"]["groups"] = start["trial"].pop("families")
    for policy in values.get("policies", {}).values():
        policy["start"] = Path(policy["start"]).name if "start" in policy else None


def from_format_1(document: Mapping[str, Any]) -> dict[str, Any]:
    """Return the same settings in format 2."""
    values = _given(document) | {"version": 2}
    try:
        _convert(values)
    except (KeyError, TypeError, AttributeError) as error:
        raise ModsiftError(
            f"{PARAMS} has a malformed entry, or lacks one that another names: {error}"
        ) from error
    return values

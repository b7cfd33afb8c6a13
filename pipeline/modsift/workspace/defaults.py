"""Leaving the defaults out of params.yaml."""

import copy
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from pydantic_core import to_jsonable_python
from ruamel.yaml.comments import CommentedMap

from modsift.core.errors import ModsiftError
from modsift.core.settings import Settings, styled
from modsift.models.families import family_settings
from modsift.models.policy.settings import MetaInit, Policy, Task
from modsift.workspace.params import CheckEntry, Dataset

SECTIONS: dict[str, type[Settings]] = {
    "datasets": Dataset,
    "checks": CheckEntry,
    "tasks": Task,
    "starts": MetaInit,
    "policies": Policy,
}


def without_defaults(
    values: Mapping[str, object], parse: Callable[[dict[str, Any]], object]
) -> dict[str, Any]:
    """Return a copy of `values` without any key, at any depth, whose absence `parse` would not notice."""
    kept = copy.deepcopy(dict(values))
    meaning = parse(kept)

    def prune(node: dict[str, Any]) -> None:
        for key in list(node):
            value = node.pop(key)
            with suppress(ModsiftError):
                if parse(kept) == meaning:
                    continue
            node[key] = value
            if isinstance(value, dict):
                prune(value)

    prune(kept)
    return kept


def model_entry(name: str, family: str, values: Mapping[str, object]) -> dict[str, object]:
    kept = without_defaults(values, lambda each: family_settings(family, each, f"The {family} settings"))
    return ({"family": family} if family != name else {}) | kept


def models_entry(models: Mapping[str, Mapping[str, object]]) -> object:
    """Return a dataset's `models`, as a list of families if none has a setting."""
    return styled(dict(models) if any(models.values()) else list(models))


def entry(section: str, name: str, values: Mapping[str, Any]) -> CommentedMap:
    """Return an entry of a section as params.yaml holds it."""
    where, values = f"{section}.{name}", to_jsonable_python(values)
    kept = styled(without_defaults(values, lambda each: SECTIONS[section].parse(each, where)))
    if section == "datasets" and "models" in kept:
        kept["models"] = models_entry(values["models"])
    if "columns" in kept.get("ingest", {}):
        kept["ingest"]["columns"].fa.set_flow_style()
    return kept

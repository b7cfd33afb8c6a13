"""params.yaml as people write it: with its defaults left out, and with the comments that they added."""

import copy
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from modsift.core.errors import ModsiftError
from modsift.core.files import atomic
from modsift.core.settings import Settings, styled, yaml_bytes
from modsift.models.families import DEFAULT_FAMILIES, family_settings
from modsift.models.policy.settings import MetaInit, Policy, Task
from modsift.workspace.params import CheckEntry, Dataset

Keys = tuple[str, ...]
SECTIONS: dict[str, type[Settings]] = {
    "datasets": Dataset,
    "checks": CheckEntry,
    "tasks": Task,
    "starts": MetaInit,
    "policies": Policy,
}


def _places(node: CommentedMap, above: Keys = ()) -> Iterator[tuple[Keys, int, int]]:
    """Yield the path, line and column of each key of a block, at any depth."""
    for key, (line, column, *_) in (node.lc.data or {}).items():
        yield (*above, key), line, column
        value = node.get(key)
        if isinstance(value, CommentedMap) and not value.fa.flow_style():
            yield from _places(value, (*above, key))


def split_comments(text: str) -> tuple[CommentedMap, dict[Keys, list[str]]]:
    """Return a document without the comments and blank lines above its keys, and those lines by key.

    The library holds them with the entry before, and so would lose them with it, or add entries below them.
    """
    lines, comments = dict(enumerate(text.split("\n"))), dict[Keys, list[str]]()
    for keys, line, column in _places(YAML().load(text)):
        above = line - 1
        while re.fullmatch(rf" *| {{0,{column}}}#.*", lines.get(above, "-")):
            comments.setdefault(keys, []).insert(0, lines.pop(above))
            above -= 1
    return YAML().load("\n".join(lines.values())), comments


def with_comments(document: CommentedMap, comments: Mapping[Keys, list[str]]) -> bytes:
    text = yaml_bytes(document).decode()
    lines = text.split("\n")
    for keys, line, _ in reversed(list(_places(YAML().load(text)))):
        lines[line:line] = comments.get(keys, [])
    return "\n".join(lines).encode()


def write_with_comments(path: Path, document: CommentedMap, comments: Mapping[Keys, list[str]]) -> None:
    with atomic(path) as draft:
        draft.write_bytes(with_comments(document, comments))


def copy_remarks(old: Any, new: Any) -> None:
    """Copy the comment at the end of a line to each setting of `new` that `old` has at the same place."""
    if not (isinstance(old, CommentedMap) and isinstance(new, CommentedMap)):
        return
    for key in (key for key in new if key in old):
        copy_remarks(old[key], new[key])
        token = old.ca.items.get(key, [None] * 3)[2]
        if token and token.value.startswith("#"):
            new.yaml_add_eol_comment(token.value.partition("\n")[0], key, column=0)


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


def name_models(dataset: CommentedMap) -> bool:
    """Give each of a dataset's models a key, under which `dvc exp run -S` can add a setting.

    Return whether `models` was a list, or was left to its default.
    """
    listed = dataset.get("models", DEFAULT_FAMILIES)
    if isinstance(listed, dict):
        return False
    dataset["models"] = styled({model: {} for model in listed})
    if isinstance(listed, CommentedSeq):
        for position, (remark, *_) in listed.ca.items.items():
            if remark and remark.value.startswith("#"):
                dataset["models"].yaml_add_eol_comment(remark.value.partition("\n")[0], listed[position], 0)
    return True


def entry(section: str, name: str, values: Mapping[str, Any]) -> CommentedMap:
    """Return an entry of a section as params.yaml holds it."""
    where, values = f"{section}.{name}", to_jsonable_python(values)
    kept = styled(without_defaults(values, lambda each: SECTIONS[section].parse(each, where)))
    if section == "datasets":  # even the default models, or a setting for one would drop the others
        kept["models"] = styled(values.get("models", [*DEFAULT_FAMILIES]))
        name_models(kept)
    if "columns" in kept.get("ingest", {}):
        kept["ingest"]["columns"].fa.set_flow_style()
    return kept

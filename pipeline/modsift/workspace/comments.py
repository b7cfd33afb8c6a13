"""Keeping the comments of params.yaml that the YAML library would lose."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from modsift.core.files import atomic
from modsift.core.settings import yaml_bytes

Keys = tuple[str, ...]


def _places(node: CommentedMap, above: Keys = ()) -> Iterator[tuple[Keys, int, int]]:
    """Yield the path, line and column of each key of a block, at any depth."""
    for key, (line, column, *_) in (node.lc.data or {}).items():
        yield (*above, key), line, column
        if isinstance(value := node.get(key), CommentedMap) and not value.fa.flow_style():
            yield from _places(value, (*above, key))


def split_comments(text: str) -> tuple[CommentedMap, dict[Keys, list[str]]]:
    """Return a document without the comments and blank lines above its keys, and those lines by key.

    The library holds them with the entry before, and so would lose them with it, or add entries below them.
    """
    lines, comments = dict(enumerate(text.split("\n"))), dict[Keys, list[str]]()
    for keys, line, column in _places(YAML().load(text)):
        while re.fullmatch(rf" *| {{0,{column}}}#.*", lines.get(line := line - 1, "-")):
            comments.setdefault(keys, []).insert(0, lines.pop(line))
    return YAML().load("\n".join(lines.values())), comments


def write_with_comments(path: Path, document: CommentedMap, comments: Mapping[Keys, list[str]]) -> None:
    lines = (text := yaml_bytes(document).decode()).split("\n")
    for keys, line, _ in reversed(list(_places(YAML().load(text)))):
        lines[line:line] = comments.get(keys, [])
    with atomic(path) as draft:
        draft.write_text("\n".join(lines), encoding="utf-8", newline="\n")


def copy_remarks(old: Any, new: Any) -> None:
    """Copy the comment at the end of a line to each setting of `new` that `old` has at the same place."""
    if not (isinstance(old, CommentedMap) and isinstance(new, CommentedMap)):
        return
    for key in (key for key in new if key in old):
        copy_remarks(old[key], new[key])
        token = old.ca.items.get(key, [None] * 3)[2]
        if token and token.value.startswith("#"):
            new.yaml_add_eol_comment(token.value.partition("\n")[0], key, column=0)

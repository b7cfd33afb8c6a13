"""Reading and writing YAML with its comments kept."""

import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError

from modsift.core.errors import ModsiftError
from modsift.core.files import atomic

PARAMS = Path("params.yaml")
"""A workspace's settings."""


def read_yaml(path: Path) -> CommentedMap:
    try:
        document = YAML().load(path)
    except YAMLError as error:
        raise ModsiftError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(document, CommentedMap):
        raise ModsiftError(f"{path} must hold keys with values.")
    return document


def styled(value: Any) -> Any:
    """Return plain data as YAML in which a list of plain values takes one line."""
    if isinstance(value, dict):
        return CommentedMap({key: styled(each) for key, each in value.items()})
    if isinstance(value, list):
        (value := CommentedSeq(value)).fa.set_flow_style()
    return value


def yaml_bytes(document: object) -> bytes:
    yaml = YAML()
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(document, buffer := io.BytesIO())
    return buffer.getvalue()


def write_yaml(path: Path, document: object) -> None:
    with atomic(path) as draft:
        draft.write_bytes(yaml_bytes(document))

"""DVC parses the file of settings up to four times for each stage, which would be most of an idle run."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import lru_cache
from typing import Any
from unittest.mock import patch

from dvc.utils import strictyaml
from dvc.utils.serialize import _yaml, parse_yaml


@lru_cache(8)
def _parsed(text: str) -> Any:
    return parse_yaml(text, "")


def _parse(text: str, path: str, typ: str = "safe") -> Any:
    if typ == "safe":
        with suppress(_yaml.YAMLError):  # it is raised again below, with the path
            return deepcopy(_parsed(text))
    return parse_yaml(text, path, typ)


@contextmanager
def parsing_once() -> Iterator[None]:
    """Have DVC reuse what it has made of the same YAML, in this block or in an earlier one."""
    with patch.object(_yaml, "parse_yaml", _parse), patch.object(strictyaml, "parse_yaml", _parse):
        yield

"""docs/params.md lists every setting of params.yaml, with its real default."""

import re
from typing import get_args, get_origin

import pytest
from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from ruamel.yaml import YAML

from helpers import ROOT
from modsift.models.families import FAMILIES, settings_class
from modsift.text.settings import TextSettings
from modsift.workspace.params import Params

PAGE = (ROOT / "docs/params.md").read_text(encoding="utf-8")
REQUIRED = "required"


def defaults(settings, prefix=""):
    """Yield the dotted key and the default of each setting. NAME stands for the key of an entry."""
    for name, field in settings.model_fields.items():
        kinds = [field.annotation, *get_args(field.annotation)]
        if section := next((k for k in kinds if isinstance(k, type) and issubclass(k, BaseModel)), None):
            yield from defaults(section, f"{prefix}{name}.{'NAME.' * (get_origin(field.annotation) is dict)}")
        elif field.is_required():
            yield prefix + name, REQUIRED
        else:
            # The text steps take their defaults from the default preset.
            default = getattr(settings(), name) if settings is TextSettings else field.default
            yield prefix + name, to_jsonable_python(default)


def every_default():
    found = dict(defaults(Params))
    found["datasets.NAME.models"] = list(found["datasets.NAME.models"])
    for family in FAMILIES:
        settings = settings_class(family)
        found.update(defaults(settings, f"datasets.NAME.models.{family}."))
    # A check's source is described as a dataset's is.
    return {key: value for key, value in found.items() if not key.startswith("checks.NAME.ingest.")} | {
        "checks.NAME.ingest": REQUIRED
    }


def documented():
    """Yield each row's key and default. The line above a table names the section that its keys are in."""
    for section, table in re.findall(r"^(?:Under `(\S+)`|At the top level):\n\n((?:\|.*\n)+)", PAGE, re.M):
        for key, default in re.findall(r"^\| `(\S+)` \| `?(.*?)`? \|", table, re.M):
            yield f"{section}.{key}".lstrip("."), YAML(typ="safe").load(default)


def test_the_reference_has_each_setting_once_with_its_default():
    rows = list(documented())
    assert dict(rows) == every_default()
    assert len(rows) == len(dict(rows))


@pytest.mark.parametrize("example", re.findall(r"```yaml\n(version:.*?)```", PAGE, re.DOTALL))
def test_the_example_is_valid(example):
    params = Params.of(YAML(typ="safe").load(example))
    assert [run.settings.seed for run in params.runs.values()] == [0, 0, 0]

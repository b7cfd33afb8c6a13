"""Imports run one way, stay light, and are all declared to DVC."""

import ast
import subprocess
import sys
from functools import cache

import pytest
from ruamel.yaml import YAML

from helpers import ROOT
from modsift.models.families import FAMILIES
from modsift.workspace.params import folder_of
from modsift.workspace.stages import STAGES

PACKAGE = ROOT / "pipeline/modsift"
LAYERS = [
    {"config", "version"},
    {"storage"},
    {"text", "datasets"},
    {"graph", "embeddings", "validation", "evaluation"},
    {"models"},
    {"registry", "report", "meta"},
    {"stages", "workspace", "review", "serve"},
    {"runner"},
    {"cli"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
TRAINING_STACK = [
    "torch",
    "torch_geometric",
    "pytorch_lightning",
    "dvc",
    "great_expectations",
    "pandas",
    "pyarrow",
    "requests",
    "boto3",
    "prefect",
    "onnx",
    "sentence_transformers",
    "transformers",
    "fastapi",
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_run_one_way():
    for path in PACKAGE.glob("*/**/*.py"):
        layer = path.relative_to(PACKAGE).parts[0]
        for top, inner, *_ in (f"{name}.".split(".") for name in imports(path)):
            assert top != "modsift" or inner == layer or LEVEL[inner] < LEVEL[layer], (
                f"{path} imports {inner}"
            )
            assert top != "prefect", path
            assert top != "dvc" or layer == "runner", path
            assert top != "great_expectations" or layer == "validation", path


def without(packages, code):
    block = f"""
import sys
class Absent:
    def find_spec(self, name, *_):
        if name in {packages!r}:
            raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, Absent())
"""
    return subprocess.run([sys.executable, "-c", block + code], capture_output=True, text=True, check=False)


def test_the_base_install_scores_every_family_and_names_its_extras():
    code = f"""
import modsift, modsift.cli
for family in {[*FAMILIES, "gcn-onnx"]}:
    print(modsift.load("{ROOT}/tests/stored/format-3/" + family).predict(["you f00l"]))
for family in ("linear", "gcn", "lgc", "lstm"):
    print(modsift.load("{ROOT}/tests/stored/format-1/" + family).predict(["you fool"]))
"""
    result = without(TRAINING_STACK, code)
    assert result.stdout == "['flagged']\n" * (len(FAMILIES) + 4)
    assert "modsift[train]" in result.stderr.splitlines()[-1]
    load = f"import modsift; modsift.load('{ROOT}/tests/stored/format-3/transformer')"
    assert "modsift[transformer]" in without(["tokenizers"], load).stderr.splitlines()[-1]
    serve = "import modsift.cli; sys.argv = ['modsift', 'serve', 'm']; modsift.cli.main()"
    assert "modsift[serve]" in without(TRAINING_STACK, serve).stderr


def test_the_fast_model_and_the_server_load_little():
    heavy = [*TRAINING_STACK[:-1], "scipy", "sklearn", "onnxruntime"]
    code = f"""
import modsift, modsift.serve.app
print(modsift.load("{ROOT}/tests/stored/format-3/fast").predict(["you fool"]))
"""
    assert without(heavy, code).stdout == "['flagged']\n"


def test_no_stage_imports_torch_before_it_needs_it():
    assert without(["torch"], "\n".join(f"import modsift.stages.{stage}" for stage in STAGES)).returncode == 0


@cache
def files_imported_by(path):
    modules = [PACKAGE.parent / name.replace(".", "/") for name in imports(path)]
    return [
        file
        for module in modules
        for each in (module, module.parent)
        if (file := each.with_suffix(".py")).is_file()
    ]


def reachable(paths):
    seen, pending = set(), list(paths)
    while pending:
        if (path := pending.pop()) not in seen:
            seen.add(path)
            pending += files_imported_by(path)
    return seen


@pytest.mark.parametrize("stage", STAGES)
def test_dvc_knows_all_the_code_that_a_stage_imports(stage):
    declared = YAML().load(ROOT / "dvc.yaml")["stages"][stage]["do"]["deps"]
    for family in map(folder_of, FAMILIES):
        deps = [PACKAGE / dep.removeprefix("${code}/").replace("${item.code}", family) for dep in declared]
        roots = [PACKAGE / f"stages/{stage}.py", *(dep / "model.py" for dep in deps if dep.name == family)]
        assert [path for path in reachable(roots) if set(deps).isdisjoint([path, *path.parents])] == []

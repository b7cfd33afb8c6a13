"""Imports run one way and stay light."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

from helpers import ADD_OPTIONS, ROOT
from modsift.models.families import FAMILIES, HOMES
from modsift.workspace.layout import STAGES

PACKAGE = ROOT / "pipeline/modsift"
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}
LAYERS = [
    {"version"},
    {"core"},
    {"text"},
    {"data"},
    {"features"},
    {"encoders"},
    {"models"},
    {"migrations"},
    {"bundle"},
    {"evaluation"},
    {"api"},
    {"registry"},
    {"rules"},
    {"queue", "batch"},
    {"serve"},
    {"workspace"},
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
    homes = {"dvc": "workspace/runner", "great_expectations": "data/validation", "prefect": "no folder"}
    wrong = []
    for path in PACKAGE.glob("*/**/*.py"):
        layer = path.relative_to(PACKAGE).parts[0]
        for top, inner, *_ in (f"{name}.".split(".") for name in imports(path)):
            if top == "modsift" and inner != layer and LEVEL.get(inner, LEVEL["workspace"]) >= LEVEL[layer]:
                wrong.append((path, inner))
            if top in homes and not path.is_relative_to(PACKAGE / homes[top]):
                wrong.append((path, top))
    assert wrong == []


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count, and so do the families and the stages, which are imported by name."""
    graph = {}
    for module, path in MODULES.items():
        names = (name if name in MODULES else name.rpartition(".")[0] for name in imports(path))
        graph[module] = {name for name in names if name in MODULES}
    homes = {module for home in HOMES.values() for module in (home.model, home.training) if module}
    graph["modsift.models.families"] |= {f"modsift.models.{module}" for module in homes}
    graph["modsift.workspace.stages"] |= {f"modsift.workspace.stages.{each}" for each in STAGES.values()}
    TopologicalSorter(graph).prepare()
    by_name = {module for module, path in MODULES.items() if b"import_module" in path.read_bytes()}
    assert by_name == {"modsift", "modsift.models.families", "modsift.workspace.stages"}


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


def test_the_base_install_scores_every_family_as_recorded_and_names_its_extras():
    bundles = [f"format-{5 if each == 'compact' else 4}/{each}" for each in FAMILIES] + ["format-3/gcn-onnx"]
    bundles += [f"format-1/{each}" for each in ("linear", "gcn", "lgc")]
    code = f"""
import json, pathlib, numpy, modsift, modsift.cli
stored = pathlib.Path("{ROOT}/tests/stored")
for name in {[*bundles, "format-1/lstm"]}:
    expected = json.loads((stored / name).with_name("expected.json").read_text(encoding="utf-8"))
    scores = modsift.load(stored / name).predict_proba(expected["texts"])
    numpy.testing.assert_allclose(scores, expected[name.partition("/")[2]]["scores"], atol=1e-5)
    print(name)
"""
    result = without(TRAINING_STACK, code)
    assert result.stdout.split() == bundles, result.stderr
    assert "modsift[train]" in result.stderr.splitlines()[-1]
    serve = "import modsift.cli; sys.argv = ['modsift', 'serve', 'm']; modsift.cli.main()"
    assert "modsift[serve]" in without(TRAINING_STACK, serve).stderr


def test_the_base_install_adds_a_dataset_and_scores_a_file(workspace):
    code = f"""
import modsift.cli
for words in (
    ["dataset", "add", "d", "comments.csv", *{ADD_OPTIONS[:-2]}],
    ["predict", "{ROOT}/tests/stored/format-3/linear", "comments.csv", "-o", "scored.csv"],
    ["report"],
):
    modsift.cli.app(words, standalone_mode=False)
"""
    result = without([*TRAINING_STACK, "sqlalchemy"], code)
    assert result.returncode == 0, result.stderr
    assert all(part in result.stdout for part in ("Added d", "Scored 400 rows", "d: no results yet"))


def test_the_fast_model_and_the_server_load_little():
    heavy = [*TRAINING_STACK[:-1], "pyarrow", "scipy", "sklearn", "onnxruntime"]
    code = f"""
import modsift, modsift.serve.app
print(modsift.load("{ROOT}/tests/stored/format-3/fast").predict(["you fool"]))
"""
    assert without(heavy, code).stdout == "['flagged']\n"


def test_the_built_in_model_and_its_server_wait_for_no_compiler():
    heavy = [*TRAINING_STACK[:-1], "numba", "pyarrow", "scipy", "sklearn"]
    code = """
import modsift, modsift.cli
from modsift.serve.app import create_app
from modsift.serve.service import Service
from modsift.serve.settings import ServeSettings
create_app(Service({"": "builtin"}, ServeSettings()))
print(modsift.load("builtin").judge(["> You are an idiot.\\n\\nPlease be **kind** to each other."]).reasons())
"""
    result = without(heavy, code)
    assert result.stdout == "['quote']\n", result.stderr


def test_no_stage_imports_torch_or_the_queue_before_it_needs_them():
    code = "\n".join(f"import modsift.workspace.stages.{module}" for module in set(STAGES.values()))
    result = without(["torch", "sqlalchemy", "alembic", "fastapi"], code)
    assert result.returncode == 0, result.stderr

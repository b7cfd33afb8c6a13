"""The modules of release 0.1.0 that its flows, and programs like them, import."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType

_MOVED = {
    "config": [],
    "config.errors": ["core.errors"],
    "config.layout": ["workspace.layout", "core.yaml"],
    "config.operations": ["workspace.params", "models.settings", "registry.settings"],
    "config.params": ["workspace.params", "compat.params"],
    "datasets": [],
    "datasets.split": ["data.split"],
    "datasets.table": ["data.table"],
    "models.bundle": ["bundle.model"],
    "models.explain": ["bundle.explain"],
    "models.registry": ["models.families"],
    "registry.shelf": ["registry.models"],
    "registry.submit": ["workspace.promotion"],
    "runner": [],
    "runner.dvc": ["workspace.runner.dvc"],
    "runner.jobs": ["workspace.runner.jobs"],
    "runner.process": ["workspace.runner.process"],
    "runner.summary": ["workspace.runner.summary"],
}
_RENAMED = {"Shelf": "ModelRegistry"}


class _Importer:
    """Makes each old module on demand, with the names of the modules that took its place."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        homes = _MOVED.get(name.removeprefix("modsift.")) if name.startswith("modsift.") else None
        return None if homes is None else ModuleSpec(name, _Loader(), is_package=not homes)


class _Loader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        for home in _MOVED[module.__name__.removeprefix("modsift.")]:
            names = vars(import_module(f"modsift.{home}"))
            vars(module).update({name: value for name, value in names.items() if not name.startswith("_")})
            vars(module).update({old: names[new] for old, new in _RENAMED.items() if new in names})


def install() -> None:
    # It goes first, since a file of released_paths.txt may have the name of an old module.
    sys.meta_path.insert(0, _Importer())

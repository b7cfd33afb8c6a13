from contextlib import suppress

from modsift.core.errors import ModsiftError
from modsift.core.files import atomic
from modsift.registry import profile
from modsift.registry.models import ModelRegistry
from modsift.workspace.layout import bundle_folder
from modsift.workspace.params import Params, look_up


def run(params: Params, key: str) -> None:
    dataset, _, name = (reference := look_up(params.references, key, "registry version")).partition("@")
    index = (registry := ModelRegistry(dataset)).index()
    version = index.versions[(number := index.resolve(dataset, name)) - 1]
    with atomic(bundle_folder(reference)) as draft:
        registry.download(version, draft)
        with suppress(ModsiftError):  # a policy and a model from outside have none
            (draft / profile.FILE).write_bytes(registry.file(version, profile.FILE))
    print(f"{reference} is {dataset}@{number}")

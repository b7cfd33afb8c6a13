"""One dataset's part of a registry.

`<dataset>/versions/<digest>/` is written once, and only then named in `<dataset>/index.json`, which
changes by compare and swap. So whatever fails or races, the index names whole versions only.
"""

import hashlib
import json
import os
import random
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from modsift.config.errors import ModsiftError
from modsift.config.layout import PARAMS, check_name
from modsift.config.operations import RegistrySettings
from modsift.config.params import load_params
from modsift.models.bundle import MANIFEST, Model
from modsift.registry.index import FORMAT_VERSION, Decision, Index, Version
from modsift.storage.store import open_store

LOCATION = "MODSIFT_REGISTRY"
_ATTEMPTS = 20

T = TypeVar("T")


def digest_of(bundle: Path) -> str:
    return hashlib.sha256((bundle / MANIFEST).read_bytes()).hexdigest()


def _location(given: str | None) -> str:
    if location := given or os.environ.get(LOCATION):
        return RegistrySettings.parse({"location": location}, "The registry").location
    if not PARAMS.is_file():
        raise ModsiftError(
            f"Which registry? Run this in a workspace, or set {LOCATION} to its folder or URL."
        )
    return load_params().registry.location


class Shelf:
    def __init__(self, dataset: str, location: str | None = None) -> None:
        try:
            self.dataset = check_name(dataset)
        except ValueError as error:
            raise ModsiftError(str(error)) from error
        self.location = _location(location)
        self._store, self._key = open_store(self.location), f"{dataset}/index.json"

    def _read(self) -> tuple[Index, str | None]:
        if (stored := self._store.get(self._key)) is None:
            return Index(), None
        try:
            document = json.loads(stored.content)
            if (found := document["format_version"]) != FORMAT_VERSION:
                raise ModsiftError(
                    f"{self.location} has registry format {found}; this modsift reads {FORMAT_VERSION}. "
                    "Upgrade modsift."
                )
            return Index.model_validate(document), stored.tag
        except (ValueError, KeyError, TypeError) as error:
            raise ModsiftError(
                f"{self.location}/{self._key} is damaged. Restore it from a backup."
            ) from error

    def index(self) -> Index:
        return self._read()[0]

    def change(self, edit: Callable[[Index], T]) -> T:
        """Apply `edit` to the index. If another writer gets in first, it is applied again to their result."""
        for attempt in range(_ATTEMPTS):
            index, tag = self._read()
            before, result = index.model_dump_json(indent=1), edit(index)
            after = index.model_dump_json(indent=1)
            if after == before or self._store.swap(self._key, after.encode(), tag):
                return result
            time.sleep(random.uniform(0, 0.05 * attempt))
        raise ModsiftError(f"{self.location}/{self._key} keeps changing. Try again.")

    def upload(self, files: dict[str, bytes]) -> None:
        """Store a version's files. Those that an earlier attempt stored stay as they are."""
        digest = hashlib.sha256(files[MANIFEST]).hexdigest()
        for name, content in files.items():
            key = f"{self.dataset}/versions/{digest}/{name}"
            if not self._store.swap(key, content, None) and self._store.get(key) is None:
                raise ModsiftError(f"Could not write {self.location}/{key}. Try again.")

    def file(self, version: Version, name: str) -> bytes:
        key = f"{self.dataset}/versions/{version.digest}/{name}"
        stored = self._store.get(key) if name == Path(name).name else None
        if stored is None or (
            name == MANIFEST and hashlib.sha256(stored.content).hexdigest() != version.digest
        ):
            raise ModsiftError(f"{self.location}/{key} is missing or damaged. Promote another version.")
        return stored.content

    def load(self, version: Version) -> Model:
        with TemporaryDirectory() as scratch:
            Path(scratch, MANIFEST).write_bytes(manifest := self.file(version, MANIFEST))
            for name in json.loads(manifest)["files"]:
                content = self.file(version, name)
                Path(scratch, name).write_bytes(content)
            try:
                return Model.load(scratch)
            except ModsiftError as error:
                folder = f"{self.location}/{self.dataset}/versions/{version.digest}"
                raise ModsiftError(str(error).replace(scratch, folder)) from error

    def promote(self, name: str, reason: str) -> Decision:
        """Make a version live without the gate, provided that it loads."""

        def edit(index: Index) -> Decision:
            number = index.resolve(self.dataset, name)
            if number == index.live:
                raise ModsiftError(f"{self.dataset}@{number} is live already.")
            self.load(index.versions[number - 1])
            return index.record(
                Decision(action="promoted by hand", version=number, against=index.live, reason=reason)
            )

        return self.change(edit)

    def roll_back(self, reason: str) -> Decision:
        promoted = self.index().promoted
        if len(promoted) < 2:
            raise ModsiftError(
                f"No version of {self.dataset} was live before this one, so there is none to return to."
            )

        def edit(index: Index) -> Decision:
            # Two people who undo the same promotion must not undo two.
            if index.promoted != promoted:
                raise ModsiftError(
                    f"{self.dataset}@live has just changed. See: modsift registry list {self.dataset}"
                )
            self.load(index.versions[promoted[-2] - 1])
            return index.record(
                Decision(action="rolled back", version=promoted[-2], against=index.live, reason=reason)
            )

        return self.change(edit)


def reference(model: str | os.PathLike[str]) -> tuple[str, str] | None:
    """Return the two parts of `<dataset>@live` or `<dataset>@<version>`, or None for a folder."""
    dataset, at, name = os.fspath(model).partition("@")
    return None if not at or "/" in os.fspath(model) or Path(model).is_dir() else (dataset, name)


def load_model(model: str | os.PathLike[str], registry: str | os.PathLike[str] | None = None) -> Model:
    """Open a bundle's folder, or a reference to the registry."""
    if not (parts := reference(model)):
        return Model.load(model)
    shelf = Shelf(parts[0], os.fspath(registry) if registry else None)
    index = shelf.index()
    return shelf.load(index.versions[index.resolve(*parts) - 1])

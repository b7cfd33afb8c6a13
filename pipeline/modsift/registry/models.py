"""One dataset's part of a registry.

`<dataset>/versions/<digest>/` is written once, and only then named in `<dataset>/index.json`, which
changes by compare and swap. So whatever fails or races, the index names whole versions only.
"""

import hashlib
import json
import os
import random
import time
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

from modsift.bundle.manifest import MANIFEST, Manifest, digest_of
from modsift.bundle.model import Model
from modsift.core.builtin import BUILTIN, bundle_path
from modsift.core.errors import ModsiftError
from modsift.core.files import StrPath
from modsift.core.settings import check_name
from modsift.core.store import open_store
from modsift.registry.index import FORMAT_VERSION, Decision, Index, Version
from modsift.registry.settings import registry_location

_ATTEMPTS = 20

T = TypeVar("T")


class ModelRegistry:
    """The versions of one dataset's or policy's model."""

    def __init__(self, dataset: str, location: StrPath | None = None) -> None:
        self.dataset, self.location = check_name(dataset), registry_location(location)
        self._store, self._key = open_store(self.location), f"{dataset}/index.json"

    def _read(self) -> tuple[Index, str | None]:
        stored = self._store.get(self._key)
        if stored is None:
            return Index(), None
        try:
            document = json.loads(stored.content)
            found = document["format_version"]
            if found != FORMAT_VERSION:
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

    def describe(self) -> list[str]:
        """Return a line for each version, and under it one for each decision about it."""
        index, lines = self.index(), []
        for number, version in enumerate(index.versions, start=1):
            live = " (live)" if number == index.live else ""
            figure = version.validation_macro_f1
            score = f"  validation macro-F1 {figure:.3f}" if figure else ""
            lines.append(f"{self.dataset}@{number}{live}  {version.model}{score}")
            lines += [
                f"  {each.time}  {each.outcome}: {each.reason}"
                for each in index.decisions
                if each.version == number
            ]
        return lines or [
            f"{self.dataset} has no version in {self.location}. Run: modsift registry submit {self.dataset}"
        ]

    def change(self, edit: Callable[[Index], T]) -> T:
        """Apply `edit` to the index. If another writer gets in first, it is applied again to their result."""
        for attempt in range(_ATTEMPTS):
            index, tag = self._read()
            before = index.model_dump_json(indent=1)
            result = edit(index)
            after = index.model_dump_json(indent=1)
            if after == before or self._store.swap(self._key, after.encode(), tag):
                return result
            time.sleep(random.uniform(0, 0.05 * attempt))
        raise ModsiftError(f"{self.location}/{self._key} keeps changing. Try again.")

    def upload(self, bundle: Path, extra: Mapping[str, bytes] = {}) -> None:
        """Store a bundle's files, and `extra` ones. Those that an earlier attempt stored stay as they are."""
        files = {
            **{name: (bundle / name).read_bytes() for name in (MANIFEST, *Manifest.read(bundle).files)},
            **extra,
        }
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

    def download(self, version: Version, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        manifest = self.file(version, MANIFEST)
        (folder / MANIFEST).write_bytes(manifest)
        for name in json.loads(manifest)["files"]:
            content = self.file(version, name)
            (folder / name).write_bytes(content)

    def load(self, version: Version) -> Model:
        with TemporaryDirectory() as scratch:
            self.download(version, Path(scratch))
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


def reference(model: StrPath) -> tuple[str, str] | None:
    """Return the two parts of `<dataset>@live` or `<dataset>@<version>`, or None for a folder."""
    dataset, at, name = os.fspath(model).partition("@")
    return None if not at or "/" in os.fspath(model) or Path(model).is_dir() else (dataset, name)


class Located(NamedTuple):
    """The version that a folder or a reference stands for at one moment."""

    name: str
    """Such as forum@3, or a folder's name with the start of the digest."""
    digest: str
    load: Callable[[], Model]


def locate(model: StrPath, registry: StrPath | None = None) -> Located:
    parts = reference(model)
    if not parts:
        if model == BUILTIN and Path(BUILTIN, MANIFEST).is_file():
            warnings.warn(f"This is the built-in model. For your folder, write ./{BUILTIN}.", stacklevel=2)
        folder = bundle_path(model)
        title = BUILTIN if model == BUILTIN else folder.resolve().name
        digest = digest_of(folder) if (folder / MANIFEST).is_file() else ""
        return Located(f"{title}-{digest[:8]}", digest, lambda: Model.load(folder))
    dataset, name = parts
    versions = ModelRegistry(dataset, registry)
    index = versions.index()
    number = index.resolve(dataset, name)
    version = index.versions[number - 1]
    return Located(f"{dataset}@{number}", version.digest, lambda: versions.load(version))


def load_model(model: StrPath, registry: StrPath | None = None) -> Model:
    """Open the built-in model, a bundle's folder, or a reference to the registry."""
    return locate(model, registry).load()

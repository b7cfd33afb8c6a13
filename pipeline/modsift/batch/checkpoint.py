"""The results of a job's finished parts, kept beside its output until that is whole."""

import hashlib
import json
import os
import pickle
import shutil
from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from modsift.batch.scoring import Part, Results
from modsift.bundle.model import Model
from modsift.core.errors import ModsiftError, writing
from modsift.core.files import atomic, is_stream
from modsift.version import __version__

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    """A part's key is the hash of all that its results depend on, so other results are never found."""

    folder: Path
    job: bytes
    """The hash of the code's version, the model and the options."""

    @property
    def scratch(self) -> Path:
        """A folder for what is unfinished, which each run starts afresh."""
        return self.folder / "unfinished"

    @property
    def draft(self) -> Path:
        return self.scratch / "output"

    def key(self, part: Part) -> str:
        digest = hashlib.sha256(self.job)
        for cells in (part.texts, part.context or [], *(part.features or {}).values()):
            digest.update(array("q", [len(cells), *map(len, cells)]))
            digest.update("".join(cells).encode(errors="surrogatepass"))
        return digest.hexdigest()

    def keys(self) -> set[str]:
        return {path.stem for path in self.folder.glob("*.json")}

    def load(self, key: str) -> Results | None:
        """Return None unless the part is whole. A machine that crashes may leave a renamed file short."""
        with suppress(FileNotFoundError, ValueError, KeyError):
            stored = json.loads((self.folder / f"{key}.json").read_bytes())
            if stored["format_version"] == FORMAT_VERSION:
                return Results(stored["columns"], stored["unreadable"])
        return None

    def save(self, key: str, results: Results) -> None:
        draft = self.scratch / f"{key}-{os.getpid()}"
        draft.write_text(
            json.dumps({"format_version": FORMAT_VERSION, **results._asdict()}), encoding="ascii"
        )
        draft.replace(self.folder / f"{key}.json")


def _job(model: Model, band: bool) -> bytes:
    # The manifest of a bundle holds the hashes of its files. That of a model that was never saved does not.
    bundle = model.manifest.model_dump_json().encode() if model.manifest.files else pickle.dumps(model)
    return hashlib.sha256(f"{FORMAT_VERSION} {__version__} {band} ".encode() + bundle).digest()


@contextmanager
def checkpointed(output: Path, model: Model, band: bool) -> Iterator[Checkpoint]:
    """Yield the checkpoint of `output`. Its draft replaces the output if the block succeeds."""
    if is_stream(output):
        # Nothing may be put beside a device, so such a job cannot be resumed.
        with atomic(output) as draft, checkpointed(draft, model, band) as checkpoint:
            yield checkpoint
        return
    target = output.resolve()
    # Hidden, so that it is no input when the output is in a folder that is being scored.
    checkpoint = Checkpoint(target.with_name(f".{target.name}.parts"), _job(model, band))
    checkpoint.folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(checkpoint.folder / "lock").acquire(blocking=False)
    except Timeout:
        raise ModsiftError(f"Another job is writing {output}. Wait for it, or name another output.") from None
    with lock, writing(target):
        shutil.rmtree(checkpoint.scratch, ignore_errors=True)
        checkpoint.scratch.mkdir(exist_ok=True)
        try:
            yield checkpoint
            if target.is_file():
                shutil.copymode(target, checkpoint.draft)
            checkpoint.draft.replace(target)
        except BaseException:
            # One part is not worth the folder that every small file with a mistake would leave.
            shutil.rmtree(checkpoint.scratch if len(checkpoint.keys()) > 1 else checkpoint.folder, True)
            raise
        shutil.rmtree(checkpoint.folder, ignore_errors=True)

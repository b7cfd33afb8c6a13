"""The results of a job's finished parts, kept beside its output until that is whole."""

import hashlib
import os
import pickle
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from filelock import FileLock, Timeout

from modsift.batch.comments import Part
from modsift.bundle.model import Model
from modsift.core.arrays import lengths_of
from modsift.core.errors import ModsiftError, writing
from modsift.core.files import atomic, is_stream
from modsift.rules.book import RuleBook
from modsift.version import __version__


@dataclass(frozen=True)
class Checkpoint:
    """A part's key is the hash of all that its results depend on, so other results are never found.

    That includes the release, so no part is ever read in a format other than its own.
    """

    folder: Path
    job: bytes
    """The hash of the code's version, the model, the rules and the options."""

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
            digest.update(len(cells).to_bytes(8) + lengths_of(cells).tobytes())
            digest.update("".join(cells).encode())
        digest.update(repr(part.authors).encode())
        return digest.hexdigest()

    def keys(self) -> set[str]:
        return {path.stem for path in self.folder.glob("*.arrow")}

    def load(self, key: str) -> pa.Table | None:
        """Return None unless the part is whole. A machine that crashes may leave a renamed file short."""
        try:
            return pa.ipc.open_file((self.folder / f"{key}.arrow").read_bytes()).read_all()
        except (OSError, pa.ArrowException):
            return None

    def save(self, key: str, results: pa.Table) -> None:
        draft = self.scratch / f"{key}-{os.getpid()}"
        with draft.open("wb") as file, pa.ipc.new_file(file, results.schema) as writer:
            writer.write_table(results)
        draft.replace(self.folder / f"{key}.arrow")


def _identity(model: Model) -> bytes:
    # The manifest of a bundle holds the hashes of its files. That of a model that was never saved does not.
    return model.manifest.model_dump_json().encode() if model.manifest.files else pickle.dumps(model)


def _job(model: Model, band: bool, book: RuleBook | None) -> bytes:
    rules, policies = (book.rules.model_dump_json(), book.policies.values()) if book else (None, [])
    bundles = b"".join(map(_identity, [model, *policies]))
    return hashlib.sha256(f"{__version__} {band} {rules} ".encode() + bundles).digest()


@contextmanager
def checkpointed(
    output: Path, model: Model, band: bool, book: RuleBook | None = None
) -> Iterator[Checkpoint]:
    """Yield the checkpoint of `output`. Its draft replaces the output if the block succeeds."""
    if is_stream(output):
        # Nothing may be put beside a device, so such a job cannot be resumed.
        with atomic(output) as draft, checkpointed(draft, model, band, book) as checkpoint:
            yield checkpoint
        return
    target = output.resolve()
    # Hidden, so that it is no input when the output is in a folder that is being scored.
    checkpoint = Checkpoint(target.with_name(f".{target.name}.parts"), _job(model, band, book))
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
            is_worth_keeping = len(checkpoint.keys()) > 1
            shutil.rmtree(checkpoint.scratch if is_worth_keeping else checkpoint.folder, ignore_errors=True)
            raise
        shutil.rmtree(checkpoint.folder, ignore_errors=True)

"""Models on the Hugging Face hub, each pinned to one commit; in a folder; or built in."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from modsift.core.builtin import BUILTIN, bundle_path
from modsift.core.errors import ModsiftError, NetworkError, needs_extra
from modsift.core.files import read_json
from modsift.encoders.embeddings import FILE as EMBEDDINGS

_COMMITS = {
    "sentence-transformers/all-mpnet-base-v2": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2": "4328cf26390c98c5e3c738b4460a05b95f4911f5",
    "unitary/toxic-bert": "4d6c22e74ba2fdd26bc4f7238f50766b045a0d94",
}
"""What the names of the default models stand for, when they come with no revision."""
_WEIGHTS = ["model.safetensors", "pytorch_model.bin"]


class UnavailableError(NetworkError):
    """A model is not on this machine, and the hub did not give it."""


def first_line(error: Exception) -> str:
    """Return a library's message, to stand inside a sentence."""
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Name the model in any error of the block, beside the library's own message."""
    from huggingface_hub.errors import LocalEntryNotFoundError

    try:
        yield
    except ModsiftError:
        raise
    except Exception as error:  # each format of weights and of tokenisers has errors of its own
        # The hub's client raises this when it gets no answer, and transformers passes it on as a cause.
        unanswered = any(isinstance(each, LocalEntryNotFoundError) for each in (error, error.__cause__))
        raise (UnavailableError if unanswered else ModsiftError)(
            f"Cannot load the encoder {name}: {first_line(error)}. "
            "Name a model on the Hugging Face hub, or a folder that holds a whole, undamaged one."
        ) from error


@cache
def _commit(repository: str, revision: str) -> str:
    """A copy on this machine decides, so that a branch which moves on the hub changes no result."""
    with needs_extra("train", "Downloading a model"):
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
    with loading(repository):
        stored = try_to_load_from_cache(repository, "config.json", revision=revision)
        if not isinstance(stored, str):
            stored = hf_hub_download(repository, "config.json", revision=revision)
    return Path(stored).parent.name


def _parts(name: str) -> tuple[str, str]:
    repository, _, revision = name.partition("@")
    return repository, revision or _COMMITS.get(repository, "main")


def is_local(name: str) -> bool:
    """Return whether a name is a folder's, or the built-in model's."""
    return bundle_path(name).is_dir()


def manifest_of(name: str) -> dict[str, Any]:
    """Return what a bundle records of itself. Any other model gives an empty mapping."""
    file = bundle_path(name) / "bundle.json"
    return read_json(file) if file.is_file() else {}


def is_compact(name: str) -> bool:
    """Return whether a name is that of a fine-tuned bundle whose embeddings are in a file of their own."""
    stored = manifest_of(name)
    return stored.get("family") in ("compact", "transformer") and EMBEDDINGS in stored.get("files", {})


def refuse_bundle(name: str) -> None:
    """Raise if a name that is to be loaded as a pretrained model is a bundle's."""
    if stored := manifest_of(name):
        raise ModsiftError(
            f"{name} is a bundle of the family {stored.get('family')}, which cannot be the encoder here. "
            f"Name {BUILTIN}, a bundle of the family compact, or a model on the Hugging Face hub."
        )


def located(name: str) -> tuple[str, str | None]:
    """Return the repository and commit of NAME or NAME@REVISION. A folder has no commit."""
    if is_local(name):
        return str(bundle_path(name)), None
    if name.startswith((".", "/", "~")):
        raise ModsiftError(f"There is no folder {name}.")
    repository, revision = _parts(name)
    return repository, revision if re.fullmatch("[0-9a-f]{40}", revision) else _commit(repository, revision)


def pinned(name: str) -> str:
    """Return NAME@COMMIT, or a local model's name as it is."""
    return name if is_local(name) else "@".join(filter(None, located(name)))


def origins(name: str) -> list[str]:
    """Return a model's pinned name and, for a bundle, those of the models that it started from."""
    return [pinned(name), *manifest_of(name).get("training", {}).get("started_from", [])]


def is_at_hand(name: str) -> bool:
    """Return whether a model can be loaded with no network."""
    if is_local(name):
        return True
    with needs_extra("train", "Downloading a model"):
        from huggingface_hub import try_to_load_from_cache
    repository, revision = _parts(name)
    with suppress(ValueError):
        found = (try_to_load_from_cache(repository, each, revision=revision) for each in _WEIGHTS)
        return any(isinstance(each, str) for each in found)
    return False


def download(name: str) -> None:
    """Fetch a model's configuration, tokeniser and weights, unless they are at hand."""
    if is_at_hand(name):
        return
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        repository, commit = _parts(name)
        # A download tries again for half a minute. This asks once, so that being offline costs no time.
        get_hf_file_metadata(hf_hub_url(repository, "config.json", revision=commit))
        for files in (["config.json"], ["tokenizer_config.json"], ["tokenizer.json", "vocab.txt"], _WEIGHTS):
            for file in files:
                with suppress(RemoteEntryNotFoundError):
                    hf_hub_download(repository, file, revision=commit)
                    break
    except Exception as error:  # the hub's client passes on those of several libraries
        raise UnavailableError(f"Cannot download {name}: {first_line(error)}.") from error

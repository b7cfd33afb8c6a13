"""Errors of loading a model from the Hugging Face hub, or from a folder."""

from collections.abc import Iterator
from contextlib import contextmanager

from modsift.core.errors import ModsiftError, NetworkError


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise (NetworkError if "connect" in cause.lower() else ModsiftError)(
            f"Cannot load the encoder {name}: {cause} "
            "Name a model on the Hugging Face hub, or a folder that holds one."
        ) from error

"""A pretrained sentence encoder in torch, on which policies are made."""

import hashlib
import warnings
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from modsift.core.errors import ModsiftError, needs_extra, require
from modsift.core.files import unzipped, zipped
from modsift.encoders.embeddings import PROBES, BaseEncoder, NotExportableError, check_export
from modsift.encoders.hub import loading, located
from modsift.encoders.onnx_encoder import OnnxEncoder
from modsift.encoders.pieces import Pieces
from modsift.features.settings import EncoderSettings
from modsift.text.lexicon import Lexicon
from modsift.version import __version__

ARCHIVE = "encoder.zip"
_BATCH, _SLACK, _LEXICON_TOKENS = 16, 1.4, 40_000
_OPEN: "WeakValueDictionary[tuple[str, str], Encoder]" = WeakValueDictionary()


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Yield rows of like length, so that little of the work is padding, however few the texts are."""
    rows: list[int] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if rows and (len(rows) == _BATCH or lengths[row] > _SLACK * lengths[rows[0]]):
            yield rows
            rows = []
        rows.append(row)
    yield rows


def _open(name: str, **options: Any) -> Any:
    with needs_extra("policy", "A policy"):
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging

        from modsift.encoders.network import check_tokeniser

    logging.disable_progress_bar()
    logging.set_verbosity_error()
    with warnings.catch_warnings(action="ignore"):
        network = SentenceTransformer(name, device="cpu", **options).float().eval()
    if network.transformers_model is None:
        raise ModsiftError(f"The encoder {name} has no transformer layers. Choose one that has.")
    check_tokeniser(network.tokenizer, network.transformers_model.config, name)
    network.transformers_model.config.output_hidden_states = True
    return network


class Encoder(BaseEncoder):
    def __init__(self, network: Any, level: str) -> None:
        super().__init__(level)
        self.network = network
        self._tokenising = Lock()  # a tokeniser keeps its padding setting between calls

    @classmethod
    def named(cls, settings: EncoderSettings) -> Self:
        source, revision = located(settings.name)
        with loading(settings.name):
            return cls(_open(source, revision=revision), settings.level)

    @cached_property
    def archive(self) -> bytes:
        with TemporaryDirectory() as scratch:
            self.network.save(scratch, create_model_card=False)
            return zipped(Path(scratch))

    @cached_property
    def fingerprint(self) -> str:
        """A name for all that its vectors depend on."""
        return f"{hashlib.sha256(self.archive + __version__.encode()).hexdigest()[:16]}-{self.level}"

    @staticmethod
    def unpacked(archive: bytes, level: str) -> "Encoder":
        """Open an archive. Models that hold the same encoder get the same object, and so share its passes."""
        if (encoder := _OPEN.get(key := (hashlib.sha256(archive).hexdigest(), level))) is None:
            with unzipped(archive) as scratch:
                encoder = _OPEN[key] = Encoder(_open(str(scratch), local_files_only=True), level)
            encoder.archive = archive
        return encoder

    @cached_property
    def lexicon(self) -> Lexicon:  # type: ignore[override]
        """The tokeniser's own words. It lists them roughly by frequency, so Zipf's law gives the counts."""
        tokeniser = self.network.tokenizer
        tokens = tokeniser.convert_ids_to_tokens(list(range(min(len(tokeniser), _LEXICON_TOKENS))))
        starts = [token[1:] for token in tokens if token and token[0] in "▁Ġ"] or filter(None, tokens)
        words = dict.fromkeys(word.lower() for word in starts if word.isascii() and word.isalpha())
        return Lexicon({word: 10**6 // (rank + 30) for rank, word in enumerate(words)})

    def _pass(self, texts: list[str]) -> list[NDArray[np.float32]]:
        import torch

        from modsift.encoders.sentence_network import embedded

        with self._tokenising:
            inputs = self.network.preprocess(texts)
        with torch.inference_mode():
            embeddings = embedded(self.network, inputs, self.level).numpy()
        if self.level == "sentence":
            return list(embeddings)
        return [
            each[kept] for each, kept in zip(embeddings, inputs["attention_mask"].numpy() > 0, strict=True)
        ]

    def _vectors(self, plain: list[str]) -> dict[int, NDArray[np.float32]]:
        found: dict[int, NDArray[np.float32]] = {}
        with self._tokenising:
            lengths = list(map(len, self.network.tokenizer(plain, truncation=True)["input_ids"]))
        for rows in _batches(lengths):
            found.update(zip(rows, self._pass([plain[row] for row in rows]), strict=True))
        return found

    def save(self, folder: Path) -> None:
        (folder / ARCHIVE).write_bytes(self.archive)

    def _pieces(self) -> Pieces:
        if not (backend := getattr(self.network.tokenizer, "backend_tokenizer", None)):
            raise NotExportableError("its encoder has no fast tokeniser.")
        with self._tokenising:
            backend.no_padding()
            backend.enable_truncation(self.network.max_seq_length)
            return Pieces(backend.to_str())

    def as_onnx(self) -> OnnxEncoder:
        """The weights stay float32, since starts and examples were fitted to these very vectors."""
        require("onnx")
        from modsift.encoders.export import ExportError, fits_onnx, longest_input, traced
        from modsift.encoders.sentence_network import Unpadded

        if not fits_onnx(self.network):
            raise NotExportableError("its encoder is over the 2 GB that ONNX holds.")
        pieces, own = self._pieces(), self(PROBES)
        try:
            network = traced(Unpadded(self.network, self.level), longest_input(pieces))
        except ExportError as error:
            raise NotExportableError(error.cause) from error
        exported = OnnxEncoder(network, pieces, self.lexicon, self.level).shared()
        check_export(exported(PROBES), own, "vectors")
        return exported

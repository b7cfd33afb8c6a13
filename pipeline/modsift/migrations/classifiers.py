"""The weights of bundles whose family has since changed how it stores them."""

from pathlib import Path
from typing import Any

import numpy as np

from modsift.core.errors import ModsiftError, needs_extra, require
from modsift.core.files import ONNX
from modsift.data.space import LabelSpace
from modsift.models.families import family_classifier
from modsift.models.protocol import BaseClassifier, load_arrays, load_vocabularies
from modsift.models.settings import POLICY
from modsift.models.students import fast
from modsift.text.lexicon import Lexicon


def _lstm_from_state_dict(folder: Path, settings: Any, space: LabelSpace) -> BaseClassifier:
    with needs_extra("train", "An lstm bundle with no ONNX file (`modsift export` writes one)"):
        import torch

        from modsift.models.recurrent.model import Classifier
        from modsift.models.recurrent.networks import LstmNetwork

    state = {name: torch.from_numpy(value) for name, value in load_arrays(folder).items()}
    rows, dimensions = state["embedding.weight"].shape
    network = LstmNetwork(settings, rows - 1, dimensions, len(space.labels))
    network.load_state_dict(state)
    return Classifier(settings, space, load_vocabularies(folder)["words"], network.to_onnx())


def _policies_from_torch(folder: Path, settings: Any, space: LabelSpace) -> BaseClassifier:
    try:
        require("sentence_transformers")
        from modsift.migrations.policies import policies_from_torch
    except ModuleNotFoundError as error:
        raise ModsiftError(
            f"{folder} holds a policy in torch's form, which needs the package {error.name}. Install "
            "modsift[policy]. This then makes a copy that the base install scores: "
            f"modsift export {folder} -o DIR"
        ) from error
    return policies_from_torch(folder, settings, space)


def _fast_with_leading_names(folder: Path, settings: Any, space: LabelSpace) -> BaseClassifier:
    """Before format 4, a name that led a sentence was kept. Saving such a model again did not record that."""
    arrays = {"leading_names": np.array(False)} | load_arrays(folder)
    return fast.Classifier(space, Lexicon.load(folder), arrays, settings.stem)


def load_classifier(
    folder: Path, version: int, family: str, settings: Any, space: LabelSpace
) -> BaseClassifier:
    """Return the classifier of a bundle of any format."""
    if family == "lstm" and version < 3 and not (folder / ONNX).is_file():
        return _lstm_from_state_dict(folder, settings, space)
    if family == "fast" and version < 5:
        return _fast_with_leading_names(folder, settings, space)
    # The weights tell the form, since a user's own file may lie in the folder.
    if family == POLICY and version < 5 and "0/policy/units" in load_arrays(folder):
        return _policies_from_torch(folder, settings, space)
    return family_classifier(family).load(folder, settings, space)

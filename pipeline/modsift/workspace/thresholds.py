"""Writing thresholds that were set by hand into params.yaml."""

from collections.abc import Mapping

from modsift.bundle.manual import ManualThresholds
from modsift.bundle.rule import DecisionRule
from modsift.core.errors import ModsiftError
from modsift.core.settings import styled
from modsift.data.catalog.mixing import label_space
from modsift.workspace.code import is_released_pipeline
from modsift.workspace.editing import editing
from modsift.workspace.params import load_params, look_up
from modsift.workspace.upgrade import upgrade


def set_thresholds(dataset: str, model: str, scores: Mapping[str, object]) -> None:
    """Replace the dataset's thresholds, whichever model they were for."""
    settings = load_params().dataset(dataset)
    look_up(settings.models, model, f"{dataset} model")
    if all(each is None for each in scores.values()):
        raise ModsiftError("Give a threshold: --flag, --review or --remove.")
    manual = ManualThresholds.parse({"model": model, **scores}, "thresholds")
    manual.columns(DecisionRule(label_space(settings.ingest), settings.decisions))
    if is_released_pipeline():  # its dvc.yaml would not notice the change
        print("This older workspace is upgraded for this change.", *upgrade(), sep="\n")
    with editing() as document:
        document["datasets"][dataset]["thresholds"] = styled(manual.model_dump(exclude_none=True))


def clear_thresholds(dataset: str) -> None:
    if load_params().dataset(dataset).thresholds:
        with editing() as document:
            del document["datasets"][dataset]["thresholds"]

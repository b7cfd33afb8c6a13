"""Adding and removing a dataset's models, and setting their thresholds by hand."""

from collections.abc import Mapping
from pathlib import Path

from ruamel.yaml.comments import CommentedMap

from modsift.bundle.manual import ManualThresholds
from modsift.bundle.rule import DecisionRule
from modsift.core.builtin import bundle_path
from modsift.core.errors import ModsiftError
from modsift.core.settings import PARAMS, check_name, styled
from modsift.data.mixing import label_space
from modsift.encoders.hub import pinned
from modsift.models.families import DEFAULT_FAMILIES, family_settings
from modsift.workspace.document import model_entry, name_models
from modsift.workspace.editing import editing, remove_checks
from modsift.workspace.layout import Layout
from modsift.workspace.outputs import delete_outputs
from modsift.workspace.params import Params, load_params, look_up
from modsift.workspace.plan import output_folders


def _set_models(document: CommentedMap, dataset: str, name: str, values: Mapping[str, object] | None) -> None:
    """Add one model or, with no values, remove it. Comments on the others stay."""
    stored = document["datasets"][dataset]
    name_models(stored)
    stored["models"].fa.set_block_style()
    if values is None:
        del stored["models"][name]
    else:
        stored["models"][name] = styled(values)


def add_model(dataset: str, family: str, name: str, values: Mapping[str, object]) -> None:
    if check_name(name) in load_params().dataset(dataset).models:
        raise ModsiftError(
            f"The dataset {dataset} has a model '{name}' already. Give the new one another --name."
        )
    settings, params = family_settings(family, values, f"The {family} settings"), load_params()
    for file in settings.own_files():
        if not (bundle_path(file).exists() or Path(file) in output_folders(params)):
            raise ModsiftError(f"There is no file {file}.")
    encoder = values.get("encoder")
    if isinstance(encoder, str) and encoder != settings.watch():
        values = {**values, "encoder": pinned(encoder)}
    with editing() as document:
        _set_models(document, dataset, name, model_entry(name, family, values))


def change_model(dataset: str, name: str, changes: Mapping[str, object]) -> None:
    """Set some of a model's settings. The others stay, and so do all comments."""

    def others(params: Params) -> list[object]:
        return [run.values for run in params.runs.values() if (run.dataset, run.model) != (dataset, name)]

    before = load_params()
    values = look_up(before.dataset(dataset).models, name, f"{dataset} model")
    with editing() as document:
        models = document["datasets"][dataset].get("models")
        stored = models.get(name) if isinstance(models, dict) else None
        if stored:
            stored.update(styled(dict(changes)))
        else:
            _set_models(document, dataset, name, {**values, **changes})
        if others(Params.of(document)) != others(before):
            raise ModsiftError(
                f"{PARAMS} shares the settings of {dataset}/{name} with another model, by a YAML anchor. "
                f"Give it its own, with {', '.join(f'{key}: {value}' for key, value in changes.items())}."
            )


def remove_model(dataset: str, name: str) -> None:
    models = load_params().dataset(dataset).models
    if name not in models:
        raise ModsiftError(f"The dataset {dataset} has no model '{name}'; it has {', '.join(models)}.")
    with editing() as document:
        listed = document["datasets"][dataset].get("models", DEFAULT_FAMILIES)
        if name not in listed:
            raise ModsiftError(f"{name} is a teacher or a member of another model. Remove that one.")
        if len(listed) == 1:
            raise ModsiftError(
                f"{name} is the only model of {dataset}. Add another first, or remove the dataset."
            )
        _set_models(document, dataset, name, None)
        # The built-in model goes with the last model that learned from it.
        gone = {name, *models.keys() - Params.of(document).dataset(dataset).models.keys()}
        remove_checks(document, lambda _, bundle: bundle in {f"models/{dataset}/{each}" for each in gone})
    for each in gone:
        delete_outputs(Layout(dataset).run_report(each))
        delete_outputs(Layout(dataset).curves(each))


def set_thresholds(dataset: str, model: str, scores: Mapping[str, object]) -> None:
    """Replace the dataset's thresholds, whichever model they were for."""
    settings = load_params().dataset(dataset)
    look_up(settings.models, model, f"{dataset} model")
    if all(each is None for each in scores.values()):
        raise ModsiftError("Give a threshold: --flag, --review or --remove.")
    manual = ManualThresholds.parse({"model": model, **scores}, "thresholds")
    manual.columns(DecisionRule(label_space(settings.ingest), settings.decisions))
    with editing() as document:
        document["datasets"][dataset]["thresholds"] = styled(manual.model_dump(exclude_none=True))


def clear_thresholds(dataset: str) -> None:
    if load_params().dataset(dataset).thresholds:
        with editing() as document:
            del document["datasets"][dataset]["thresholds"]

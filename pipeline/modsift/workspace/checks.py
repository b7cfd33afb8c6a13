"""Adding and removing checks, which score models on data that they were not trained on."""

from collections.abc import Sequence
from contextlib import ExitStack

from modsift.core.builtin import BUILTIN, bundle_path
from modsift.core.errors import ModsiftError
from modsift.core.settings import check_name
from modsift.data.catalog import corpora
from modsift.data.check_set import read_check_set
from modsift.data.description import describe_export
from modsift.data.label_inference import infer_settings
from modsift.data.records import rows_of
from modsift.data.settings import IngestSettings, SourceOptions
from modsift.data.source import open_labelled
from modsift.registry.models import locate
from modsift.workspace.document import entry
from modsift.workspace.editing import editing, remove_checks
from modsift.workspace.layout import POLICIES, is_reference, portable_model, run_of
from modsift.workspace.params import Params, free_key, load_params
from modsift.workspace.sources import watched


def _bundles(params: Params, given: Sequence[str]) -> list[str]:
    runs = [run.bundle.as_posix() for run in params.runs.values()]
    planned = [*runs, *(f"models/{POLICIES}/{name}" for name in params.policies)]
    bundles = list(dict.fromkeys(map(portable_model, given))) or runs
    for bundle in bundles:
        if is_reference(bundle):
            locate(bundle)  # it names a version that the registry lacks
        elif bundle not in planned and (
            run_of(bundle) or not (bundle_path(bundle) / "bundle.json").is_file()
        ):
            raise ModsiftError(
                f"{bundle} is neither a model of this workspace, nor a bundle's folder outside models/, "
                f"nor a version such as forum@live, nor {BUILTIN}."
            )
    if not bundles:
        raise ModsiftError(
            "The workspace has no model to check. Add a dataset, or name a bundle with --model."
        )
    return bundles


def add_check(
    name: str, source: str | None, models: Sequence[str], flagged: Sequence[str], options: SourceOptions
) -> list[str]:
    bundles, lines = _bundles(load_params(), models), []
    with ExitStack() as copies, editing() as document:
        remove_checks(document, lambda each, bundle: each == name and bundle in bundles)
        key = free_key(document["checks"], check_name(name))
        if source:
            copy = free_key(document["sources"], f"check-{key}")
            opened = copies.enter_context(watched(document, copy, [source], options.query))
            sheets, options = open_labelled(opened.files, options)
            ingest = infer_settings(sheets, options, opened.path)
            data = read_check_set(ingest, rows_of(sheets, ingest))
            lines += [*describe_export(sheets, ingest), *opened.notes, *data.notes]
            lines.append(f"{len(data.rows):,} labelled rows, of which {sum(data.harmful):,} are harmful")
        elif options.describes_a_file:
            raise ModsiftError(
                f"The catalog corpus {name} takes no column or label options; those need a FILE."
            )
        else:
            corpora.corpus(name)
            ingest = IngestSettings(catalog=name)
        values = {
            "name": None if key == name else name,
            "ingest": ingest,
            "models": bundles,
            "flagged": flagged,
        }
        document["checks"][key] = entry("checks", key, values)
    return [*lines, f"Will score on {name}: {', '.join(bundles)}."]


def remove_check(name: str) -> None:
    names = sorted({check.name for check in load_params().check_runs.values()})
    if name not in names:
        raise ModsiftError(f"There is no check '{name}'; the workspace has {', '.join(names) or 'none'}.")
    with editing() as document:
        remove_checks(document, lambda each, _: each == name)

"""`modsift check`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from modsift.cli.options import Encoding, NoQuotes, SheetName, option
from modsift.config.checks import output_of, run_of
from modsift.config.dataset import IngestSettings
from modsift.config.errors import ModsiftError
from modsift.config.layout import Layout
from modsift.config.params import Params, load_params
from modsift.datasets import catalog
from modsift.workspace.edit import check_new, editing, free_key, remove_checks

app = typer.Typer(
    no_args_is_help=True, help="Score models on data that they were not trained on.", rich_markup_mode=None
)


def _bundles(params: Params, given: list[str]) -> list[str]:
    from modsift.workspace.adding import portable

    runs = [(Layout(run.dataset).models / run.model).as_posix() for run in params.runs.values()]
    planned = [*runs, *(f"models/policies/{name}" for name in params.policies)]
    bundles = list(dict.fromkeys(map(portable, given))) or runs
    for bundle in bundles:
        if bundle not in planned and (run_of(bundle) or not Path(bundle, "bundle.json").is_file()):
            raise ModsiftError(
                f"{bundle} is neither a model of this workspace nor a bundle's folder outside models/. "
                "For a registry version, first run: modsift export"
            )
    if not bundles:
        raise ModsiftError(
            "The workspace has no model to check. Add a dataset, or name a bundle with --model."
        )
    return bundles


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="Your name for the data, or a corpus from the catalog.")],
    source: Annotated[str | None, typer.Argument(help="A file or folder of labelled comments.")] = None,
    model: Annotated[list[str] | None, option("DIR", "A bundle. Default: every dataset's models.")] = None,
    flagged: Annotated[
        list[str] | None, option("LABEL", "A label of the model that counts. Default: all harmful ones.")
    ] = None,
    text: Annotated[str | None, option("COL", "The comments.")] = None,
    label: Annotated[list[str] | None, option("COL", "The labels.")] = None,
    positive: Annotated[list[str] | None, option("VALUE", "A label that means flagged.")] = None,
    negative: Annotated[list[str] | None, option("VALUE", "A label that means ok.")] = None,
    cutoff: Annotated[float | None, option("NUMBER", "A vote or score of this or more is a yes.")] = None,
    by: Annotated[str | None, option("COL", "Show the accuracy for each value of this column.")] = None,
    encoding: Encoding = "utf-8",
    sheet: SheetName = None,
    no_quotes: NoQuotes = False,
) -> None:
    """Score models on a corpus's test split, or on all of a file."""
    from modsift.datasets.checked import read_checked
    from modsift.workspace.adding import labelled_source, portable

    bundles, values = _bundles(load_params(), model or []), dict[str, Any](catalog=name)
    if source:
        if not (text and label):
            raise ModsiftError("Name the file's columns with --text and --label.")
        values = {
            "source": portable(source),
            "columns": {"text": text, "label": label, "group": by},
            "encoding": encoding,
            "sheet": sheet,
            "quotes": not no_quotes,
            "positive": positive or [],
            "negative": negative or [],
            "cutoff": cutoff,
            "combine": None,
        }
        if not Path(source).exists():
            raise ModsiftError(f"There is no file or folder {source}. A check takes no URL or glob.")
        with labelled_source(name, values["source"], None, values) as (ingest, _):
            data = read_checked(ingest)
        print(f"{len(data.rows):,} labelled rows, of which {sum(data.harmful):,} are harmful")
    elif text or label or positive or negative or by or cutoff is not None:
        raise ModsiftError(f"The catalog corpus {name} takes no column or label options; those need a FILE.")
    else:
        catalog.corpus(name)
        ingest = IngestSettings.parse(values, name)
    with editing() as document:
        check_new({"checks": {}}, name, "check", "checks")
        remove_checks(document, lambda check: check["name"] == name and check["bundle"] in bundles)
        for bundle in bundles:
            key = free_key(document["checks"], "-".join([*(run_of(bundle) or ["bundle"]), name])[:120])
            document["checks"][key] = {
                "name": name,
                "bundle": bundle,
                "output": output_of(key, name, bundle),
                "flagged": list(flagged or []),
                "ingest": {"source": ingest.source} | ingest.model_dump(exclude_defaults=True),
            }
    print(f"Will score on {name}: {', '.join(bundles)}. Next: dvc repro")


@app.command()
def remove(name: str) -> None:
    """Stop scoring models on this data, and delete those figures."""
    names = sorted({check.name for check in load_params().checks.values()})
    if name not in names:
        raise ModsiftError(f"There is no check '{name}'; the workspace has {', '.join(names) or 'none'}.")
    with editing() as document:
        remove_checks(document, lambda check: check["name"] == name)
    print(f"Removed {name}. Next: dvc repro")

"""`modsift policy`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from modsift.cli.options import Changes, Encoding, ExportFolder, check_unused, option, settings_of
from modsift.config.base import NO_FILE
from modsift.config.errors import ModsiftError, needs_extra
from modsift.config.labels import FLAGGED
from modsift.config.layout import POLICIES, Layout
from modsift.config.params import load_params
from modsift.workspace.edit import editing, remove_checks

app = typer.Typer(no_args_is_help=True, help="Enforce a rule from its text.", rich_markup_mode=None)

PolicyFile = Annotated[str, option("FILE", "The rule, or a whole terms of service, as text or Markdown.")]
_ENCODER = option("NAME", "english, multilingual, a name on the Hugging Face hub, or a folder.")


@app.command()
def add(
    name: str,
    policy: PolicyFile,
    examples: Annotated[str | None, option("FILE", "Posts, each labelled flagged or ok.")] = None,
    text: Annotated[str, option("COL", "The examples' posts.")] = "text",
    label: Annotated[str, option("COL", "The examples' labels.")] = "label",
    positive: Annotated[list[str] | None, option("VALUE", "A label that means flagged.")] = None,
    encoding: Encoding = "utf-8",
    language: Annotated[str, option("CODE", "Any but en takes the multilingual encoder.")] = "en",
    start: Annotated[str | None, option("NAME", "A meta-trained start, or none.")] = None,
    encoder: Annotated[str | None, _ENCODER] = None,
) -> None:
    """Add a policy, which `dvc repro` makes into a model."""
    from modsift.workspace.policies import add_policy

    columns = {"text": text, "label": label, "positive": positive or [], "encoding": encoding}
    values = {"policy": policy, "examples": examples or NO_FILE, "language": language} | columns
    with editing() as document:
        lines = add_policy(document, name, values, start, encoder)
    print(*lines, f"Added {Layout(POLICIES).models / name}. Next: dvc repro", sep="\n")


@app.command()
def tasks(
    english_only: Annotated[bool, typer.Option("--english-only", help="Leave out Portuguese.")] = False,
) -> None:
    """Add the catalog's tasks, and the starts that are meta-trained on them."""
    from modsift.workspace.policies import add_catalog

    with editing() as document:
        lines = add_catalog(document, english_only)
    print(*lines, "Each corpus keeps its own licence: modsift dataset catalog", "Next: dvc repro", sep="\n")


@app.command()
def task(
    dataset: Annotated[str, typer.Argument(help="One that `modsift dataset add` has added.")],
    policy: PolicyFile,
    family: Annotated[str, option("NAME", "The kind of policy, such as spam.")],
    label: Annotated[str, option("LABEL", "The dataset's label for posts that break it.")] = FLAGGED,
    name: Annotated[str | None, typer.Option(help="The task's name. Default: the dataset's.")] = None,
) -> None:
    """Make a dataset a task too."""
    from modsift.workspace.policies import add_task

    load_params().dataset(dataset)
    with editing() as document:
        add_task(document, name or dataset, dataset, policy, family, label)
    print(f"Added the task {name or dataset}. Next: dvc repro")


@app.command()
def start(
    name: str,
    encoder: Annotated[str, _ENCODER] = "english",
    level: Annotated[
        Literal["sentence", "word"], typer.Option(help="A vector for each sentence, or for each word.")
    ] = "sentence",
    changes: Changes = None,
) -> None:
    """Add a start with another encoder or learner."""
    from modsift.workspace.policies import add_start, encoder_entry

    values: dict[str, Any] = {"encoder": encoder_entry(encoder, level)}
    for key, value in settings_of(changes).items():
        section, _, inner = key.partition(".")
        values[section] = {**values.get(section, {}), inner: value} if inner else value
    with editing() as document:
        if not document["tasks"]:
            raise ModsiftError("A start needs tasks to train on. Run: modsift policy tasks")
        add_start(document, name, values)
    print(f"Added the start {name}. Next: dvc repro")


@app.command("list")
def list_() -> None:
    """List the policies, starts and tasks."""
    params = load_params()
    for name, policy in params.policies.items():
        origin = policy.encoder.name if policy.start == NO_FILE else f"start {Path(policy.start).name}"
        print(f"policy {name}  ({policy.policy})  {origin}")
    for name, each in params.starts.items():
        print(f"start {name}  {each.learner.network} on {each.encoder.name}")
    for name, entry in params.tasks.items():
        print(f"task {name}  ({'catalog' if entry.catalog else entry.dataset})")
    if not (params.policies or params.tasks):
        print("There are no policies yet. See: modsift policy add --help")


@app.command()
def remove(
    name: str,
    start: Annotated[bool, typer.Option("--start", help="NAME is a start.")] = False,
    task: Annotated[bool, typer.Option("--task", help="NAME is a task.")] = False,
) -> None:
    """Remove a policy, a start or a task from params.yaml. Its model stays."""
    params = load_params()
    (params.start if start else params.task if task else params.policy)(name)
    with editing() as document:
        del document["starts" if start else "tasks" if task else "policies"][name]
        if not (start or task):
            remove_checks(document, lambda check: check["bundle"] == f"models/{POLICIES}/{name}")
    print(f"Removed {name}.")


@app.command()
def combine(
    output: ExportFolder,
    names: Annotated[list[str] | None, typer.Argument(help="Policies or bundles. Default: all.")] = None,
) -> None:
    """Make one model with a label for each policy, which encodes a text once."""
    from modsift.registry.shelf import load_model

    with needs_extra("policy", "A policy"):
        from modsift.models.policy.adapting import combine

    check_unused(output)
    folder = Layout(POLICIES).models
    models = [
        load_model(folder / each if (folder / each).is_dir() else each)
        for each in names or load_params().policies
    ]
    (model := combine(models)).save(output)
    print(f"Wrote {output}, with the labels {', '.join(model.labels)}.")

"""`modsift policy`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import modsift
from modsift.cli.options import (
    Changes,
    Encoding,
    ExportFolder,
    changed,
    check_unused,
    given,
    option,
    settings_of,
    workspace,
)
from modsift.data.space import FLAGGED

app = typer.Typer(no_args_is_help=True, help="Enforce a rule from its text.", rich_markup_mode=None)

_ENCODER = option("NAME", "builtin, english, multilingual, a name on the Hugging Face hub, or a folder.")


@app.command()
def add(
    name: str,
    policy: Annotated[str, option("FILE", "Rules or terms of service as text or Markdown, or a rules.yaml.")],
    examples: Annotated[str | None, option("FILE", "Posts, each labelled flagged or ok.")] = None,
    text: Annotated[str, option("COL", "The examples' posts.")] = "text",
    label: Annotated[str, option("COL", "The examples' labels.")] = "label",
    rule: Annotated[str | None, option("COL", "Which rule of a list each flagged example breaks.")] = None,
    positive: Annotated[list[str] | None, option("VALUE", "A label that means flagged.")] = None,
    encoding: Encoding = "utf-8",
    language: Annotated[str, option("CODE", "Any but en takes the multilingual encoder.")] = "en",
    start: Annotated[str | None, option("NAME", "A meta-trained start, or none.")] = None,
    encoder: Annotated[str | None, _ENCODER] = None,
) -> None:
    """Add a policy, which `modsift run` makes into a model."""
    options = given(
        text=text, label=label, rule=rule, positive=positive, encoding=encoding, language=language
    )
    changed(*workspace().add_policy(name, policy, examples, start=start, encoder=encoder, **options))


@app.command()
def tasks(
    english_only: Annotated[bool, typer.Option("--english-only", help="Leave out Portuguese.")] = False,
) -> None:
    """Add the catalog's tasks, and the starts that are meta-trained on them."""
    changed(
        *workspace().add_catalog_tasks(english_only), "`modsift dataset catalog` has each corpus's licence."
    )


@app.command()
def task(
    dataset: Annotated[str, typer.Argument(help="One that `modsift dataset add` has added.")],
    policy: Annotated[str, option("FILE", "The rule, as text or Markdown.")],
    family: Annotated[str, option("NAME", "The kind of policy, such as spam.")],
    label: Annotated[str, option("LABEL", "The dataset's label for posts that break it.")] = FLAGGED,
    name: Annotated[str | None, typer.Option(help="The task's name. Default: the dataset's.")] = None,
) -> None:
    """Make a dataset a task too."""
    workspace().add_task(dataset, policy, family, label, name)
    changed(f"Added the task {name or dataset}.")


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
    workspace().add_start(name, encoder, level, settings_of(changes))
    changed(f"Added the start {name}.")


@app.command("list")
def list_() -> None:
    """List the policies, starts and tasks."""
    params = workspace().params
    for name, policy in params.policies.items():
        origin = f"start {policy.start}" if policy.start else policy.encoder.name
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
    workspace().remove_policy(name, "start" if start else "task" if task else "policy")
    print(f"Removed {name}.")


@app.command()
def combine(
    output: ExportFolder,
    names: Annotated[list[str] | None, typer.Argument(help="Policies or bundles. Default: all.")] = None,
) -> None:
    """Make one model with a label for each policy, which encodes a text once."""
    from modsift.bundle.policies import combine_policies

    check_unused(output)
    folders = [(each, Path("models/policies", each)) for each in names or workspace().params.policies]
    models = [modsift.load(path if path.is_dir() else each) for each, path in folders]
    model = combine_policies(models)
    model.save(output)
    print(f"Wrote {output}, with the labels {', '.join(model.labels)}.")

"""Writing policies, tasks and starts into params.yaml."""

from pathlib import Path
from typing import Any

from modsift.config.base import NO_FILE
from modsift.config.errors import ModsiftError
from modsift.config.layout import PARAMS, POLICIES, Layout
from modsift.config.params import Params
from modsift.config.policies import ENCODERS, EncoderSettings, Policy, Start, Task
from modsift.config.text import primary_codes
from modsift.datasets.examples import example_rows, read_examples
from modsift.datasets.labels import canonical
from modsift.datasets.tasks import entries
from modsift.text.policy import all_sentences, policy_sentences, read_policy
from modsift.workspace.adding import portable
from modsift.workspace.edit import check_new, free_key
from modsift.workspace.survey import with_variants


def _usual(language: str) -> str:
    return "english" if primary_codes(language) == {"en"} else "multilingual"


def encoder_entry(given: str, level: str = "sentence") -> dict[str, str]:
    name = ENCODERS.get(given, given)
    if Path(name).is_dir():
        return {"name": portable(name), "level": level, "watch": portable(name)}
    if name.startswith((".", "/", "~")):
        raise ModsiftError(f"There is no folder {name}.")
    return {"name": name, "level": level, "watch": NO_FILE}


def _start_folder(document: Any, name: str) -> str:
    Params.parse(document, str(PARAMS)).start(name)
    return Layout(POLICIES).start(name).as_posix()


def _with_both_classes(settings: Policy) -> Policy:
    """As for a dataset, the values that are not named positive are negative."""
    rows = list(example_rows(settings))
    if not any(row.labels and row.labels != ["ok"] for row in rows):
        raise ModsiftError(f"No row of {settings.examples} has the label {' or '.join(settings.positive)}.")
    others = {canonical(row.unknown_label) for row in rows if row.unknown_label}
    positive = with_variants(settings.positive, sorted(others))
    return settings.model_copy(update={"positive": positive, "negative": sorted(others - set(positive))})


def add_policy(
    document: Any, name: str, values: dict[str, Any], start: str | None, encoder: str | None
) -> list[str]:
    """Return what was understood. With no start or encoder named, the language chooses."""
    check_new(document, name, "policy", "policies")
    if encoder and start not in (None, "none"):
        raise ModsiftError("A start has its own encoder. Give --start or --encoder, not both.")
    usual = _usual(values["language"])
    start = start or (usual if usual in document["starts"] and not encoder else "none")
    files = {key: portable(values[key]) for key in ("policy", "examples")}
    chosen = {
        "encoder": encoder_entry(encoder or usual),
        "start": NO_FILE if start == "none" else _start_folder(document, start),
    }
    settings = Policy.parse(values | files | chosen, name)
    used, count = len(policy_sentences(text := read_policy(Path(settings.policy)))), len(all_sentences(text))
    if settings.positive and settings.examples != NO_FILE:
        settings = _with_both_classes(settings)
    examples, skipped = read_examples(settings)
    document["policies"][name] = settings.model_dump()
    flagged = sum(examples.values())
    return [
        f"Sentences of the policy: {count:,}"
        + f", of which only the {used:,} that forbid something are used. The model card lists them."
        * (used < count),
        f"Examples: flagged {flagged:,}, ok {len(examples) - flagged:,}",
        *[f"Rows left out, as they have no text or no label: {skipped:,}"] * (skipped > 0),
        *[f"Read as ok: {', '.join(settings.negative)}"] * bool(settings.negative),
        "Start: none. `modsift policy tasks` adds meta-trained ones."
        if start == "none"
        else f"Start: {start}",
    ]


def add_start(document: Any, name: str, values: dict[str, Any]) -> None:
    check_new(document, name, "start", "starts")
    document["starts"][name] = Start.parse(values, name).model_dump()


def add_task(document: Any, name: str, dataset: str, policy: str, family: str, label: str) -> None:
    check_new(document, name, "task", "tasks")
    read_policy(Path(policy))
    rows = Layout(dataset).data("validated").as_posix()
    values = {"dataset": dataset, "rows": rows, "policy": portable(policy), "family": family, "label": label}
    document["tasks"][name] = Task.parse(values, name).model_dump(exclude_none=True)


def add_catalog(document: Any, english_only: bool) -> list[str]:
    """Add what is missing of the catalog's tasks and the usual starts. Return what changed."""
    present = {task.get("catalog") for task in document["tasks"].values()}
    new = [
        name
        for name, entry in entries().items()
        if name not in present and (entry.source.language == "en" or not english_only)
    ]
    for name in new:
        key = free_key(document["tasks"], name)  # a task of the user's may have the name
        document["tasks"][key] = Task(catalog=name).model_dump(exclude={"family", "label"})
    lines = [f"Added {len(new)} tasks, whose policy texts are model-written."]
    for name, languages in {"english": ["en"], **({} if english_only else {"multilingual": []})}.items():
        if name in document["starts"]:
            continue
        add_start(document, name, {"encoder": encoder_entry(name), "languages": languages})
        lines.append(f"Added the start {name}, on {ENCODERS[name]}.")
        for key, policy in Params.parse(document, str(PARAMS)).policies.items():
            if policy.start == NO_FILE and policy.encoder == EncoderSettings(name=ENCODERS[name]):
                document["policies"][key]["start"] = _start_folder(document, name)
                lines.append(f"The policy {key} will begin from it.")
    return lines

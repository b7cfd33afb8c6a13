"""Writing policies, tasks and starts into params.yaml."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedMap

from modsift.core.builtin import bundle_path
from modsift.core.errors import ModsiftError
from modsift.core.files import portable
from modsift.core.settings import styled
from modsift.encoders.hub import pinned
from modsift.features.settings import ENCODERS, EncoderSettings
from modsift.models.policy.examples import read_examples, with_both_classes
from modsift.models.policy.rule_list import listed_rules
from modsift.models.policy.sentences import all_sentences, policy_sentences, read_policy
from modsift.models.policy.settings import Policy
from modsift.models.policy.tasks import entries
from modsift.text.settings import primary_codes
from modsift.workspace.document import entry
from modsift.workspace.editing import check_new, editing, remove_checks
from modsift.workspace.layout import POLICIES, Layout, portable_model
from modsift.workspace.params import free_key, load_params, look_up


def _encoder(given: str) -> str:
    name = ENCODERS.get(given, given)
    if bundle_path(name).is_dir():
        return portable_model(name)
    return name if name in ENCODERS.values() else pinned(name)  # modsift itself pins the defaults


def _reading(text: str) -> str:
    if rules := listed_rules(text):
        return "\n  ".join([f"Rules of the policy: {len(rules)}", *(each.title for each in rules)])
    used, every = len(policy_sentences(text)), len(all_sentences(text))
    return f"Sentences of the policy: {every:,}" + (
        f", of which only the {used:,} that forbid something are used. The model card lists them."
    ) * (used < every)


def add_policy(name: str, values: Mapping[str, object], start: str | None, encoder: str | None) -> list[str]:
    """Add a policy, and return what was understood. With no start or encoder named, the language chooses."""
    if encoder and start not in (None, "none"):
        raise ModsiftError("A start has its own encoder. Give --start or --encoder, not both.")
    settings = Policy.parse(values, name)
    usual = "english" if primary_codes(settings.language) == {"en"} else "multilingual"
    with editing() as document:
        check_new(document["policies"], name, "policy")
        start = start or (usual if usual in document["starts"] and not encoder else "none")
        if start != "none":
            look_up(document["starts"], start, "start")
        chosen = {
            "policy": portable(settings.policy),
            "examples": settings.examples and portable(settings.examples),
            "encoder": EncoderSettings(name=_encoder(encoder or usual)),
            "start": None if start == "none" else start,
        }
        settings = settings.model_copy(update=chosen)
        text = read_policy(Path(settings.policy))
        if settings.positive and settings.examples:
            settings = with_both_classes(settings)
        examples, skipped = read_examples(settings)
        document["policies"][name] = entry("policies", name, dict(settings))
    flagged = sum(examples.values())
    return [
        _reading(text),
        f"Examples: flagged {flagged:,}, ok {len(examples) - flagged:,}",
        *[f"Rows left out, as they have no text or no label: {skipped:,}"] * (skipped > 0),
        *[f"Read as ok: {', '.join(settings.negative)}"] * bool(settings.negative),
        f"Start: {start}" + ". `modsift policy tasks` adds meta-trained ones." * (start == "none"),
        f"Added {Layout(POLICIES).models / name}.",
    ]


def add_start(name: str, encoder: str, level: str, settings: Mapping[str, object]) -> None:
    """`settings` has keys such as `learner.network`."""
    values: dict[str, Any] = {"encoder": {"name": _encoder(encoder), "level": level}}
    for key, value in settings.items():
        section, _, inner = key.replace("trial.families", "trial.groups").partition(".")
        values[section] = {**values.get(section, {}), inner: value} if inner else value
    with editing() as document:
        if not document["tasks"]:
            raise ModsiftError("A start needs tasks to train on. Run: modsift policy tasks")
        check_new(document["starts"], name, "start")
        document["starts"][name] = entry("starts", name, values)


def write_task(document: CommentedMap, name: str, dataset: str, policy: str, group: str, label: str) -> None:
    check_new(document["tasks"], name, "task")
    read_policy(Path(policy))
    values = {"dataset": dataset, "policy": portable(policy), "group": group, "label": label}
    document["tasks"][name] = entry("tasks", name, values)


def add_task(name: str, dataset: str, policy: str, group: str, label: str) -> None:
    load_params().dataset(dataset)
    with editing() as document:
        write_task(document, name, dataset, policy, group, label)


def add_catalog_tasks(english_only: bool) -> list[str]:
    """Add what is missing of the catalog's tasks and the usual starts, and return what changed."""
    params = load_params()
    present = {task.catalog for task in params.tasks.values()}
    new = [
        name
        for name, each in entries().items()
        if name not in present and (each.source.language == "en" or not english_only)
    ]
    lines = [f"Added {len(new)} tasks, whose policy texts are model-written."]
    with editing() as document:
        for name in new:
            task = styled({"catalog": name})
            # A task of the user's may have the name.
            task.fa.set_flow_style()
            document["tasks"][free_key(document["tasks"], name)] = task
        for name, languages in {"english": ["en"], **({} if english_only else {"multilingual": []})}.items():
            if name in params.starts:
                continue
            encoder = EncoderSettings(name=ENCODERS[name])
            document["starts"][name] = entry("starts", name, {"encoder": encoder, "languages": languages})
            lines.append(f"Added the start {name}, on {encoder.name}.")
            for key, policy in params.policies.items():
                if not policy.start and policy.encoder == encoder:
                    document["policies"][key]["start"] = name
                    lines.append(f"The policy {key} will begin from it.")
    return lines


def remove_entry(name: str, kind: str) -> None:
    """Remove a 'policy', a 'start' or a 'task'."""
    with editing() as document:
        section = document["policies" if kind == "policy" else f"{kind}s"]
        look_up(section, name, kind)
        del section[name]
        if kind == "policy":
            remove_checks(document, lambda _, bundle: bundle == f"models/{POLICIES}/{name}")

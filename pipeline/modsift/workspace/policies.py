"""Reading a policy's files, and writing policies, tasks and starts into params.yaml."""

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
from modsift.models.policy.examples import ExampleTable, read_table, with_both_classes
from modsift.models.policy.rule_list import MAX_RULES, Wording
from modsift.models.policy.sentences import all_sentences, read_policy
from modsift.models.policy.settings import ListedRule, Policy
from modsift.models.policy.tasks import entries
from modsift.rules.book import Rules
from modsift.text.settings import primary_codes
from modsift.workspace.document import entry
from modsift.workspace.editing import check_new, editing, remove_checks
from modsift.workspace.layout import POLICIES, Layout, portable_model
from modsift.workspace.params import free_key, load_params, look_up

_TOPIC_EXAMPLES = 8
"""With this many of each class, a rule about a topic does as well as any other (benchmarks/topics.py)."""
_TOPIC_CAUSE = (
    "A policy flags the posts that are like its text, so it would flag those that keep to the topic."
)
_TOPIC_FIX = f"with --examples of at least {_TOPIC_EXAMPLES} off-topic posts as flagged, and as many ok ones"


def _encoder(given: str) -> str:
    name = ENCODERS.get(given, given)
    if bundle_path(name).is_dir():
        return portable_model(name)
    return name if name in ENCODERS.values() else pinned(name)  # modsift itself pins the defaults


def _rules_file(path: Path) -> Wording:
    """A policy sees no author and allows nothing, so it leaves such rules to their matchers."""
    listed = [
        ListedRule(number=str(place), name=rule.name, sentences=all_sentences(f"{rule.name}\n\n{rule.text}"))
        for place, rule in enumerate(Rules.read(path).rules, 1)
        if rule.action != "allow" and not rule.author
    ]
    listed = [each for each in listed if each.sentences]
    if not 0 < len(listed) <= MAX_RULES:
        raise ModsiftError(
            f"{path} has {len(listed)} rules that forbid something to every author, and a policy takes "
            f"1 to {MAX_RULES}. Give it a file with that many."
        )
    return Wording.of_list("\n".join(" ".join([each.title, *each.sentences]) for each in listed), listed)


def read_material(settings: Policy) -> tuple[Wording, ExampleTable, list[str]]:
    """Return a policy's wording and examples, and a note on each rule that was left out."""
    path = Path(settings.policy)
    whole = _rules_file(path) if path.suffix.lower() in (".yaml", ".yml") else Wording.of(read_policy(path))
    table, kept = read_table(settings, whole.listed), whole.without_topics()
    flagged = sum(table.breaks.values())
    is_taught = len(whole.listed) < 2 and min(flagged, len(table.breaks) - flagged) >= _TOPIC_EXAMPLES
    if is_taught or kept == whole:
        return whole, table, []
    if not kept.sentences:
        raise ModsiftError(
            f"{path} says what posts must be about. {_TOPIC_CAUSE} Name the subjects that are forbidden, "
            f'as in "No politics", or add the rule alone {_TOPIC_FIX}.'
        )
    names = [each.name for each in kept.listed]
    gone = [each.title for each in whole.listed if each.name not in names]
    gone = gone or [each for each in whole.sentences if each not in kept.sentences]
    note = f"Left out, for saying what posts must be about: {'; '.join(gone)}"
    places = [place for place, each in enumerate(whole.listed) if each.name in names]
    return kept, table.of_rules(places), [note, f"{_TOPIC_CAUSE} Add such a rule alone, {_TOPIC_FIX}."]


def _reading(wording: Wording) -> str:
    if rules := wording.listed:
        return "\n  ".join([f"Rules of the policy: {len(rules)}", *(each.title for each in rules)])
    used, every = len(wording.sentences), len(all_sentences(wording.text))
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
        if settings.positive and settings.examples:
            settings = with_both_classes(settings)
        wording, (examples, _, skipped), notes = read_material(settings)
        document["policies"][name] = entry("policies", name, dict(settings))
    flagged = sum(examples.values())
    return [
        _reading(wording),
        *notes,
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

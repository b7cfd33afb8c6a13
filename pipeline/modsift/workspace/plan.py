"""What DVC needs to know and the user need not say, worked out from params.yaml.

plan.yaml lists the stages that exist and the files that each reads. DVC reads it before any stage runs, so
it is committed. data/settings.yaml holds a hash of each stage's settings with their defaults filled in, and
one of its code. The configure stage writes it, and every other stage watches its own entry.
"""

import hashlib
import json
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from modsift.core.builtin import BUILTIN
from modsift.core.errors import ModsiftError
from modsift.core.files import StrPath, atomic
from modsift.core.settings import PARAMS, styled, write_yaml
from modsift.data.catalog.corpora import CORPORA
from modsift.encoders.hub import download, is_at_hand, pinned
from modsift.features.settings import EncoderSettings
from modsift.models.families import HOMES
from modsift.models.settings import IMPORTED
from modsift.workspace.code import stage_code
from modsift.workspace.layout import (
    NO_FILE,
    PLAN,
    POLICIES,
    STAGE_SETTINGS,
    Layout,
    bundle_folder,
    dependency,
    task_file,
)
from modsift.workspace.params import Dataset, Params, Run

_READS = ("reads", "also_reads", "and_reads")
"""DVC takes no list of dependencies, so a train stage has as many places as any family needs."""


def teacher_of(dataset: Dataset) -> str | None:
    """Return the model whose scores are a catalog corpus's labels, if one's are."""
    corpus = CORPORA.get(dataset.ingest.catalog or "")
    return corpus.taught.teacher if corpus and corpus.taught else None


def _on_the_hub(names: Iterable[str]) -> list[str]:
    return [name for name in names if name != BUILTIN]


def download_models(params: Params) -> None:
    """Fetch them before DVC looks at any stage. A stage that needs one which failed says why."""
    names = [name for run in params.runs.values() for name in run.settings.hub_models()]
    names += filter(None, map(teacher_of, params.datasets.values()))
    names += [each.encoder.name for each in params.starts.values()]
    names += [each.encoder.name for each in params.policies.values() if not each.start]
    for name in _on_the_hub(dict.fromkeys(names)):
        with suppress(ModsiftError):
            download(name)


def revisions(names: Iterable[str]) -> list[str | None]:
    """Return each model's commit for DVC to track, or None if it is missing: its arrival reruns the stage."""
    return [pinned(name) if is_at_hand(name) else None for name in _on_the_hub(names)]


def _run_files(params: Params, run: Run) -> dict[str, str]:
    layout, needs = Layout(run.dataset), run.settings.needs
    reads = sorted({each.trained.parent.as_posix() for each in params.others(run)})
    if needs in ("vectors", "graph"):
        reads.append(layout.data(needs).as_posix())
    reads += map(dependency, run.settings.own_files())
    reads += [NO_FILE] * (len(_READS) - len(reads))
    return {
        "dataset": run.dataset,
        "model": run.model,
        "tier": run.tier,
        "rows": layout.data("validated" if run.tier == "alone" else "tokens").as_posix(),
        **dict(zip(_READS, reads, strict=True)),
    }


def _encoder_files(encoder: EncoderSettings) -> str | None:
    return dependency(BUILTIN) if encoder.name == BUILTIN else encoder.folder


def _needing(params: Params, *needs: str) -> list[str]:
    return list(dict.fromkeys(run.dataset for run in params.runs.values() if run.settings.needs in needs))


def plan(params: Params) -> dict[str, dict[str, dict[str, str]]]:
    """Return, for each group of stages in dvc.yaml, the keys of its stages and the paths that differ."""

    def files(**paths: StrPath | None) -> dict[str, str]:
        return {name: Path(path or NO_FILE).as_posix() for name, path in paths.items()}

    return {
        "sources": {name: {} for name in params.sources},
        "queues": {name: {} for name, each in params.datasets.items() if each.ingest.queue},
        "loans": {key: {"lender": lender, "borrower": name} for key, (lender, name) in params.loans.items()},
        "datasets": {
            name: files(
                source=each.ingest.source,
                decided=Layout(name).data("decided") if each.ingest.queue else None,
                lent=Layout(name).data("lent") if each.borrow else None,
                best=params.best(name),
            )
            for name, each in params.datasets.items()
        },
        "vectors": {
            name: files(file=params.datasets[name].embed.file)
            for name in _needing(params, "vectors", "graph")
        },
        "graphs": {name: {} for name in _needing(params, "graph")},
        "runs": {key: _run_files(params, run) for key, run in params.runs.items()},
        "references": {key: files(folder=bundle_folder(each)) for key, each in params.references.items()},
        "checks": {
            key: files(
                bundle=dependency(BUILTIN) if check.bundle == BUILTIN else bundle_folder(check.bundle),
                source=check.entry.ingest.source,
                output=check.output,
            )
            for key, check in params.check_runs.items()
        },
        "tasks": {
            name: files(
                rows=task.dataset and Layout(task.dataset).data("validated"),
                policy=task.policy,
                output=task_file(name, task.dataset),
            )
            for name, task in params.tasks.items()
        },
        "starts": {
            name: files(encoder=_encoder_files(start.encoder)) for name, start in params.starts.items()
        },
        "policies": {
            name: files(
                policy=each.policy,
                examples=each.examples,
                start=Layout(POLICIES).start(each.start) if each.start else _encoder_files(each.encoder),
            )
            for name, each in params.policies.items()
        },
    }


def output_folders(params: Params) -> set[Path]:
    """Return the folders that DVC empties before a stage runs, where a user may have put files."""
    folders = {run.bundle for run in params.runs.values()} | set(map(params.best, params.datasets))
    folders |= {Layout(POLICIES).models / name for name in params.policies}
    for layout in map(Layout, params.datasets):
        folders |= {*map(layout.data, ("ingested", "validated", "tokens", "vectors", "graph"))}
        folders.add(layout.reports / "validation")
    return folders


def write_plan(params: Params, workspace: Path = Path()) -> bool:
    """Bring plan.yaml up to date, and return whether that changed it."""
    path, content = workspace / PLAN, {"plan": plan(params), "shown": {}}  # dvc.yaml says why it is empty
    with suppress(FileNotFoundError, YAMLError):  # a merge may have left conflict markers
        if YAML(typ="safe").load(path) == content:
            return False
    document = styled(content)
    for entry in (entry for group in document["plan"].values() for entry in group.values()):
        entry.fa.set_flow_style()
    document.yaml_set_start_comment(
        f"modsift writes this file from {PARAMS}, for dvc.yaml to read. Commit it."
    )
    write_yaml(path, document)
    return True


def _families(params: Params, run: Run) -> set[str]:
    """Return the families whose code scores for a run: its own, and those of all that it reads."""
    outside = run.settings.outside_model()
    if outside not in (None, BUILTIN):
        return set(HOMES)  # a bundle from outside may be of any family
    own = {run.family, "compact"} if outside else {run.family}
    return own.union(*(_families(params, other) for other in params.others(run)))


def stage_inputs(params: Params) -> Iterator[tuple[str, str, Iterable[str], dict[str, object]]]:
    """Yield each stage, its key, the model families whose code it runs, and its settings."""
    for name, source in params.sources.items():
        yield "fetch", name, (), {"source": source}
    for key, loan in params.loans.items():
        yield "lend", key, (), {"loan": loan}
    for name, each in params.datasets.items():
        # Which class is harmless decides how borrowed labels, and decisions, are read.
        harmless = {one: params.datasets[one].decisions.harmless for one in (name, *each.borrow)}
        relabels = each.borrow or each.ingest.queue
        if each.ingest.queue:
            yield "collect", name, (), each.ingest.model_dump(include={"queue", "community"})
        ingest = dict(each.ingest) | ({"borrow": harmless} if relabels else {})
        if teacher := teacher_of(each):
            yield "ingest", name, [IMPORTED], ingest | {"revisions": revisions([teacher])}
        else:
            yield "ingest", name, (), ingest
        yield "validate", name, (), dict(each.validation)
        yield "preprocess", name, (), {"language": each.language, **dict(each.preprocess)}
        yield "embed", name, (), dict(each.embed)
        yield "build_graph", name, (), dict(each.graph)
        checks = [
            check.output for check in params.check_runs.values() if check.bundle.startswith(f"models/{name}/")
        ]
        families = {run.family for run in params.runs_of(name).values()}
        yield "report", name, families, {"models": list(each.models), "checks": checks}
    for key, run in params.runs.items():
        each, others = params.datasets[run.dataset], params.others(run)
        families = _families(params, run)
        settings = {
            "family": run.family,
            "settings": run.settings,
            "others": [other.model for other in others],
            "revisions": revisions(
                name for name in run.settings.hub_models() if name != run.settings.watch()
            ),
        }
        text = {"language": each.language, "preprocess": each.preprocess, "harmless": each.decisions.harmless}
        yield "train", key, families, {**settings, **text}
        yield "calibrate", key, families, dict(each.decisions) | {"thresholds": each.thresholds_of(run.model)}
        yield "evaluate", key, families, dict(params.evaluate)
    for key, reference in params.references.items():
        yield "resolve", key, (), {"reference": reference}
    for key, check in params.check_runs.items():
        settings = {"ingest": check.entry.ingest, "flagged": check.entry.flagged, "evaluate": params.evaluate}
        yield "check", key, HOMES, settings
    for name, task in params.tasks.items():
        yield "task", name, (), dict(task)
    for name, start in params.starts.items():
        yield (
            "encode",
            name,
            (),
            {"tasks": params.tasks, "encoder": start.encoder, "languages": start.languages}
            | {"revisions": revisions([start.encoder.name])},
        )
        yield "meta_train", name, (), start.model_dump(include={"encoder", "learner", "training"})
        yield "meta_evaluate", name, (), dict(start)
    for name, policy in params.policies.items():
        yield (
            "adapt",
            name,
            (),
            dict(policy) | {"revisions": revisions([] if policy.start else [policy.encoder.name])},
        )


def stage_settings(params: Params, only: str | None = None) -> dict[str, dict[str, Any]]:
    """Return each stage's settings and the hash of its code, or those of `only` one, written as NAME@KEY."""
    found = defaultdict[str, dict[str, Any]](dict)
    for stage, key, families, settings in stage_inputs(params):
        if only in (None, f"{stage}@{key}"):
            found[stage][key] = to_jsonable_python(settings) | {"code": stage_code(stage, families)}
    return dict(found)


def _hashes(settings: dict[str, Any]) -> dict[str, object]:
    """The hashes are keys with no value, since `dvc exp show` has a column for each value that is watched."""
    text = json.dumps(settings | {"code": None}, sort_keys=True)
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    return {f"code-{settings['code']}": {}, f"settings-{digest}": {}}


def _watched(params: Params, only: str | None = None) -> dict[str, dict[str, object]]:
    """Return the content of data/settings.yaml."""
    return {
        stage: {key: _hashes(settings) for key, settings in entries.items()}
        for stage, entries in stage_settings(params, only).items()
    }


def write_stage_settings(params: Params, workspace: Path = Path()) -> None:
    download_models(params)
    with atomic(workspace / STAGE_SETTINGS) as draft:
        YAML(typ="safe").dump(_watched(params), draft)
    # A model that was removed must leave the folder that ensembles and students depend on.
    planned = {workspace / run.trained for run in params.runs.values()}
    for name in params.datasets:
        for record in (workspace / Layout(name).data("trained")).glob("*/[!.]*/held_out.npz"):
            if record.parent not in planned:
                shutil.rmtree(record.parent)


def check_stage_settings(params: Params, stage: str, key: str) -> None:
    """Refuse a stage whose result DVC would record under other settings, as after `dvc repro -s`."""
    stored = YAML(typ="safe").load(STAGE_SETTINGS).get(stage, {}).get(key)
    if stored != _watched(params, f"{stage}@{key}").get(stage, {}).get(key):
        raise ModsiftError(
            f"{STAGE_SETTINGS} is older than {PARAMS} or than modsift. "
            "Run `modsift run`, or `dvc repro configure` before a single stage."
        )

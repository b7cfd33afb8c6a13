"""Submitting a workspace's best models to its registry."""

from pathlib import Path

from modsift.bundle.model import Model
from modsift.core.errors import ModsiftError
from modsift.core.settings import check_name
from modsift.evaluation.run import best_model
from modsift.registry.index import OUTSIDE, Decision
from modsift.registry.models import ModelRegistry
from modsift.registry.promotion import submit_model, submit_ungated
from modsift.workspace.layout import POLICIES, Layout
from modsift.workspace.params import Params, look_up
from modsift.workspace.results import evaluated
from modsift.workspace.runner.dvc import Dvc
from modsift.workspace.runner.pipeline import prepare
from modsift.workspace.runner.summary import git_commit


def submit(params: Params, dataset: str, commit: str | None) -> Decision:
    """Submit a policy, or a dataset's best model. The caller sees that no stage is stale."""
    registry, layout = ModelRegistry(dataset), Layout(dataset)
    if dataset in params.policies:
        return submit_ungated(registry, Layout(POLICIES).models / dataset, commit)
    results = evaluated(params, dataset)
    best = best_model(results)
    score, gate = results[best].held_out.macro_f1, params.dataset(dataset).gate
    return submit_model(registry, layout.models / best, score, layout.data("validated"), gate, commit)


def submit_bundle(name: str, bundle: Path) -> Decision:
    """Register a bundle that no stage made, such as an imported one."""
    Model.load(bundle)  # a damaged one must not go live
    return submit_ungated(ModelRegistry(check_name(name)), bundle, git_commit(), OUTSIDE)


def made_live(dataset: str, decision: Decision, reason: str) -> Decision:
    """Promote a submitted version by hand, unless it is live."""
    registry = ModelRegistry(dataset)
    if registry.index().live == decision.version:
        return decision
    return registry.promote(str(decision.version), reason)


def submit_if_fresh(dataset: str) -> Decision:
    params = prepare()
    look_up(params.datasets | params.policies, dataset, "dataset")
    stale = Dvc().stale("--with-deps", f"{'adapt' if dataset in params.policies else 'report'}@{dataset}")
    # DVC calls the stages that copy a live source stale at all times.
    if stale := {each for each in stale if "@" in each and not each.startswith(("fetch@", "collect@"))}:
        raise ModsiftError(f"{min(stale)} is stale. Run: modsift run")
    return submit(params, dataset, git_commit())

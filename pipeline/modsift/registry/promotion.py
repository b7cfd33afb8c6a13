"""Registering a model, and promoting it if it passes the gate."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from modsift.bundle.manifest import Manifest, digest_of
from modsift.bundle.model import Model
from modsift.core.files import sha256
from modsift.data.split import GATE, VALIDATION
from modsift.data.table import FILE as ROWS
from modsift.data.table import Table
from modsift.data.unsampled import every_key
from modsift.evaluation.predictions import unseen_predictions
from modsift.models.families import POLICY
from modsift.registry import profile
from modsift.registry.gate import GateResult, floors, judge, judge_against_chance
from modsift.registry.index import Decision, Index, Version
from modsift.registry.models import ModelRegistry
from modsift.registry.profile import Profile
from modsift.registry.settings import GateSettings


def _by_one_shuffle(decision: Decision) -> bool:
    """An earlier release held some first versions by bad luck, so those are judged again."""
    return bool(decision.against is None and decision.comparison and decision.comparison.p_value is None)


@dataclass(frozen=True)
class _Submission:
    """Its parts load on demand, so that a run with no change loads no model."""

    registry: ModelRegistry
    bundle: Path
    data: Path
    version: Version
    settings: GateSettings
    inputs: str

    @cached_property
    def table(self) -> Table:
        return Table.load(self.data)

    @cached_property
    def whole(self) -> Table:
        return every_key(self.table, self.data)

    @cached_property
    def model(self) -> Model:
        return Model.load(self.bundle)

    @cached_property
    def profile(self) -> Profile:
        return Profile.of(self.model, self.table, self.whole)

    def decide(self, index: Index) -> Decision:
        if (number := index.number(self.version.digest)) is None:
            floors(self.model.labels, self.settings)  # refuse a misspelt label before anything is stored
            self.registry.upload(self.bundle, {profile.FILE: self.profile.to_bytes()})
            index.versions.append(self.version)
            number = len(index.versions)
        for earlier in reversed(index.decisions):
            if (earlier.version, earlier.against, earlier.inputs, earlier.action) == (
                number,
                index.live,
                self.inputs,
                "held",
            ) and not _by_one_shuffle(earlier):
                return earlier

        live = drift = None
        if index.live:
            current = index.versions[index.live - 1]
            if number == index.live and any(
                (each.version, each.inputs) == (number, self.inputs) for each in index.decisions
            ):
                return Decision(action="held", version=number, against=number, reason=_LIVE)
            if current.model not in _UNGATED:
                seen = Profile.from_bytes(self.registry.file(current, profile.FILE))
                live = self.registry.load(current), seen
                drift = seen.drift(live[0], self.table, self.whole)
        if number == index.live:
            verdict = GateResult(False, _LIVE)
        elif any(
            each.against == number and each.action in ("rolled back", "promoted by hand")
            for each in index.decisions
        ):
            verdict = GateResult(False, "it was replaced by hand, so only a promotion by hand brings it back")
        elif index.live and not live:
            verdict = GateResult(
                False, "the live model is not of this dataset, so only a promotion by hand replaces it"
            )
        else:
            verdict = self._against_live(*live) if live else self._against_chance()
        return index.record(
            Decision(
                action="promoted" if verdict.passed else "held",
                version=number,
                against=index.live,
                reason=verdict.reason,
                inputs=self.inputs,
                comparison=verdict.comparison,
                drift=drift,
            )
        )

    def _against_live(self, live: Model, seen: Profile) -> GateResult:
        if live.manifest.space != self.table.space:
            return GateResult(
                False, "its labels are not the live model's, so only a promotion by hand can choose it"
            )
        gate = self.table.labelled(GATE)
        if gate.frame.empty:
            return GateResult(
                False, "the dataset has no gate split, so only a promotion by hand can choose it"
            )
        gate = gate.where(~(seen.fitted_on(gate) | self.profile.fitted_on(gate)))
        ours, theirs = (unseen_predictions(each, gate) for each in (self.model, live))
        candidate, incumbent = (each.y_pred & ours.known for each in (ours, theirs))
        return judge(ours.y_true, candidate, incumbent, self.model.labels, self.settings, ours.weights)

    def _against_chance(self) -> GateResult:
        rows, split = self.table.labelled(GATE), GATE
        if rows.frame.empty:
            rows, split = self.table.labelled(VALIDATION), VALIDATION
        else:
            rows = rows.where(~self.profile.fitted_on(rows))
        verdict = judge_against_chance(unseen_predictions(self.model, rows), self.settings)
        return verdict._replace(
            reason=f"nothing was live, so it was compared with chance on the {split} split: {verdict.reason}"
        )


_LIVE = "the best model has not changed"
OUTSIDE = "outside"
_UNGATED = {POLICY: "a policy has no gate split", OUTSIDE: "a model from outside has no gate split"}


def _version(bundle: Path, model: str, validation_macro_f1: float, commit: str | None) -> Version:
    return Version(
        digest=digest_of(bundle),
        model=model,
        validation_macro_f1=validation_macro_f1,
        data_sha256=Manifest.read(bundle).training["data_sha256"],
        commit=commit,
    )


def submit_model(
    registry: ModelRegistry,
    bundle: Path,
    macro_f1: float,
    data: Path,
    settings: GateSettings,
    commit: str | None,
) -> Decision:
    """Register a bundle with its validation macro-F1, and judge it on the validated table in `data`."""
    inputs = hashlib.sha256((sha256(data / ROWS) + settings.model_dump_json()).encode()).hexdigest()
    version = _version(bundle, bundle.name, macro_f1, commit)
    return registry.change(_Submission(registry, bundle, data, version, settings, inputs).decide)


def submit_ungated(registry: ModelRegistry, bundle: Path, commit: str | None, kind: str = POLICY) -> Decision:
    """Register a policy or an outside bundle. No rows show a gain, so only the first goes live by itself."""
    version = _version(bundle, kind, 0, commit)

    def decide(index: Index) -> Decision:
        if number := index.number(version.digest):
            return Decision(
                action="held", version=number, against=index.live, reason="the model has not changed"
            )
        registry.upload(bundle)
        index.versions.append(version)
        number = len(index.versions)
        if not index.live:
            return index.record(
                Decision(action="promoted", version=number, against=None, reason="nothing was live")
            )
        command = f"modsift registry promote {registry.dataset}@{number}"
        reason = f"{_UNGATED[kind]}. If it is better: {command}"
        return index.record(Decision(action="held", version=number, against=index.live, reason=reason))

    return registry.change(decide)

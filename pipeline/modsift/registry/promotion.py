"""Registering a model, and promoting it if it passes the gate."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from modsift.bundle.manifest import CARD, Manifest, digest_of
from modsift.bundle.model import Model
from modsift.bundle.verdicts import OUT_OF_FOLD
from modsift.core.files import sha256
from modsift.data.decided import ORIGIN, SAMPLE
from modsift.data.sampling import every_key
from modsift.data.split import GATE, TEST, VALIDATION
from modsift.data.table import FILE as ROWS
from modsift.data.table import Table
from modsift.evaluation.predictions import unseen_predictions
from modsift.models.settings import POLICY
from modsift.registry import profile
from modsift.registry.gate import GateResult, judge, judge_against_chance, judge_out_of_fold, judge_retuned
from modsift.registry.index import OUTSIDE, Decision, Index, Version
from modsift.registry.models import ModelRegistry
from modsift.registry.profile import Profile
from modsift.registry.safety import floors
from modsift.registry.settings import GateSettings

_RULES = "rules 4"
"""Change this with the gate's rules, so that a version that the old ones held is judged again."""
_LIVE = "the best model has not changed"
_CROSSED = "crossed"
"""It stands for a split's name, where the rows are all those that were answered out of fold."""
_UNGATED = {POLICY: "a policy has no gate split", OUTSIDE: "a model from outside has no gate split"}


def _learned(model: Model) -> object:
    """Return what training made, which neither new aims nor a newer modsift's manifest changes."""
    members = [each for each in model.classifier.members() if isinstance(each, Model)]
    # A member's archive holds its manifest too, so it is known by its own files.
    files = {
        name: digest
        for name, digest in model.manifest.files.items()
        if name not in (CARD, OUT_OF_FOLD) and not (members and name.endswith(".zip"))
    }
    return model.manifest.family, model.manifest.space, files, list(map(_learned, members))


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
        number = index.number(self.version.digest)
        if number is None:
            floors(self.model.labels, self.settings)  # refuse a misspelt label before anything is stored
            self.registry.upload(self.bundle, {profile.FILE: self.profile.to_bytes()})
            index.versions.append(self.version)
            number = len(index.versions)
        asked = (number, index.live, self.inputs, "held")
        for earlier in reversed(index.decisions):
            if (earlier.version, earlier.against, earlier.inputs, earlier.action) == asked:
                return earlier
        if number == index.live and any(
            (each.version, each.inputs) == (number, self.inputs) for each in index.decisions
        ):
            return Decision(action="held", version=number, against=number, reason=_LIVE)

        live = seen = drift = None
        if index.live:
            current = index.versions[index.live - 1]
            live = self.registry.load(current)
            if current.model not in _UNGATED:
                seen = Profile.from_bytes(self.registry.file(current, profile.FILE))
                drift = seen.drift(live, self.table, self.whole)
        if number == index.live:
            verdict = GateResult(False, _LIVE)
        elif any(
            each.against == number and each.action in ("rolled back", "promoted by hand")
            for each in index.decisions
        ):
            verdict = GateResult(False, "it was replaced by hand, so only a promotion by hand brings it back")
        else:
            verdict = self._against_live(live, seen) if live else self._against_chance()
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

    def _rows(self, live: Model | None = None, seen: Profile | None = None) -> tuple[Table, str]:
        """Return the gate rows that neither model was fitted on, or else the validation rows.

        A model that has cross-validated on the gate rows answers as fairly for its other rows. Where harm is
        rare, the gate's dozen harmful rows often cannot tell a good model from chance.
        """
        gate, stored = self.table.labelled(GATE), self.model.out_of_fold
        if gate.frame.empty:
            return self.table.labelled(VALIDATION), VALIDATION
        # A live model from outside may have been fitted on the train split, and nothing says if it was.
        if stored and (seen or not live) and stored.find(gate.frame["key"].tolist())[0].all():
            answered = self._answered_rows(live, seen)
            if len(answered.frame) > 2 * len(gate.frame):  # they may have twice the variance
                return answered, _CROSSED
        fitted = self.profile.fitted_on(gate)
        if seen:
            fitted |= seen.fitted_on(gate)
        return gate.where(~fitted), GATE

    def _answered_rows(self, live: Model | None, seen: Profile | None) -> Table:
        """Return the rows that both models answer for unseen, but for the test split and any biased ones."""
        assert self.model.out_of_fold
        frame = self.table.frame
        keys, is_sample = frame["key"].tolist(), ~(frame["reviewed"] | frame["borrowed"])
        if self.table.about.get(SAMPLE) == "0":
            is_sample &= frame["file"] != ORIGIN
        fair = (
            self.model.out_of_fold.find(keys)[0] & is_sample.to_numpy() & (frame["split"] != TEST).to_numpy()
        )
        if live and seen:
            answered = live.out_of_fold.find(keys)[0] if live.out_of_fold else False
            fair &= answered | ~seen.fitted_on(self.table)
        return self.table.where(fair & frame["labels"].notna().to_numpy())

    def _out_of_fold(self, live: Model, seen: Profile | None) -> GateResult:
        rows = self._answered_rows(live, seen)
        if rows.frame.empty:
            return GateResult(False, "too little of the audit sample is decided to compare the two models")
        theirs = unseen_predictions(live, replace(rows, space=live.manifest.space))
        return judge_out_of_fold(unseen_predictions(self.model, rows), theirs, self.settings)

    def _against_live(self, live: Model, seen: Profile | None) -> GateResult:
        """A live model that is not of this dataset has no profile of what it has `seen`."""
        relabelled, of_queue = live.manifest.space != self.table.space, SAMPLE in self.table.about
        same_weights = _learned(self.model) == _learned(live)
        if of_queue and self.model.out_of_fold and not same_weights:
            return self._out_of_fold(live, seen)
        if relabelled and seen and not of_queue:
            return GateResult(
                False, "its labels are not the live model's, so only a promotion by hand can choose it"
            )
        rows, split = self._rows(live, seen)
        if split == VALIDATION and not same_weights:
            return GateResult(
                False, "the dataset has no gate split, so only a promotion by hand can choose it"
            )
        ours = unseen_predictions(self.model, rows)
        theirs = unseen_predictions(live, replace(rows, space=live.manifest.space))
        if same_weights:
            verdict = judge_retuned(ours, theirs, self.settings)
        else:
            verdict = judge(ours, theirs, self.settings, split == _CROSSED)
        if split == VALIDATION:
            return verdict._replace(reason=f"{verdict.reason}; the rows are those of the {split} split")
        if relabelled and verdict.passed:
            change = f"the labels change from {', '.join(live.labels)} to {', '.join(self.model.labels)}"
            return verdict._replace(reason=f"{verdict.reason}; {change}")
        return verdict

    def _against_chance(self) -> GateResult:
        rows, split = self._rows()
        verdict = judge_against_chance(unseen_predictions(self.model, rows), self.settings, split == _CROSSED)
        where = "" if split == _CROSSED else f" on the {split} split"
        reason = f"nothing was live, so it was compared with chance{where}: {verdict.reason}"
        return verdict._replace(reason=reason)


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
    macro_f1: float | None,
    data: Path,
    settings: GateSettings,
    commit: str | None,
) -> Decision:
    """Register a bundle with its validation macro-F1, and judge it on the validated table in `data`."""
    inputs = hashlib.sha256((sha256(data / ROWS) + settings.model_dump_json() + _RULES).encode()).hexdigest()
    version = _version(bundle, bundle.name, macro_f1 or 0, commit)
    return registry.change(_Submission(registry, bundle, data, version, settings, inputs).decide)


def submit_ungated(registry: ModelRegistry, bundle: Path, commit: str | None, kind: str = POLICY) -> Decision:
    """Register a policy or an outside bundle. No rows show a gain, so only the first goes live by itself."""
    version = _version(bundle, kind, 0, commit)

    def decide(index: Index) -> Decision:
        number = index.number(version.digest)
        if number:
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

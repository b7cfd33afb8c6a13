"""Register a dataset's best model, and promote it if it passes the gate."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from modsift.config.errors import ModsiftError
from modsift.config.files import read_json, sha256
from modsift.config.layout import Layout
from modsift.config.operations import GateSettings
from modsift.config.params import Params
from modsift.datasets.split import GATE, VALIDATION
from modsift.datasets.table import FILE as ROWS
from modsift.datasets.table import Table
from modsift.evaluation.results import best_model, read_reports
from modsift.evaluation.traffic import Marks, traffic_weights
from modsift.models.bundle import MANIFEST, Model
from modsift.registry import profile
from modsift.registry.gate import Verdict, floors, judge
from modsift.registry.index import Decision, Index, Version
from modsift.registry.policies import submit_policy
from modsift.registry.profile import Profile
from modsift.registry.shelf import Shelf, digest_of


@dataclass(frozen=True)
class _Submission:
    """Its parts load on demand, so that a run with no change loads no model."""

    shelf: Shelf
    bundle: Path
    version: Version
    settings: GateSettings
    inputs: str

    @cached_property
    def table(self) -> Table:
        return Table.load(Layout(self.shelf.dataset).data("validated"))

    @cached_property
    def model(self) -> Model:
        return Model.load(self.bundle)

    @cached_property
    def profile(self) -> Profile:
        return Profile.of(self.model, self.table)

    def decide(self, index: Index) -> Decision:
        if (number := index.number(self.version.digest)) is None:
            floors(self.model.labels, self.settings)  # refuse a misspelt label before anything is stored
            files = {
                name: (self.bundle / name).read_bytes() for name in (MANIFEST, *self.model.manifest.files)
            }
            self.shelf.upload(files | {profile.FILE: self.profile.to_bytes()})
            index.versions.append(self.version)
            number = len(index.versions)
        for earlier in reversed(index.decisions):
            if (earlier.version, earlier.against, earlier.inputs, earlier.action) == (
                number,
                index.live,
                self.inputs,
                "held",
            ):
                return earlier

        live = drift = None
        if index.live:
            current = index.versions[index.live - 1]
            if number == index.live and any(
                (each.version, each.inputs) == (number, self.inputs) for each in index.decisions
            ):
                return Decision(action="held", version=number, against=number, reason=_LIVE)
            live = self.shelf.load(current), Profile.from_bytes(self.shelf.file(current, profile.FILE))
            drift = live[1].drift(live[0], self.table)
        if number == index.live:
            verdict = Verdict(False, _LIVE)
        elif any(
            each.against == number and each.action in ("rolled back", "promoted by hand")
            for each in index.decisions
        ):
            verdict = Verdict(False, "it was replaced by hand, so only a promotion by hand brings it back")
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

    def _against_live(self, live: Model, seen: Profile) -> Verdict:
        if live.manifest.space != self.table.space:
            return Verdict(
                False, "its labels are not the live model's, so only a promotion by hand can choose it"
            )
        gate = self.table.labelled(GATE)
        if gate.frame.empty:
            return Verdict(False, "the dataset has no gate split, so only a promotion by hand can choose it")
        gate = Table(gate.frame[~(seen.fitted_on(gate) | self.profile.fitted_on(gate))], gate.space)
        return self._judge(
            gate, *(each.decide(each.predict_proba(gate.frame["text"])) for each in (self.model, live))
        )

    def _judge(self, rows: Table, ours: Marks, theirs: Marks) -> Verdict:
        truth, known = rows.targets(), rows.known()
        weights = traffic_weights(truth, known, rows.space, self.model.manifest.decisions)
        return judge(truth, ours & known, theirs & known, self.model.labels, self.settings, weights)

    def _against_chance(self) -> Verdict:
        """With nothing live, the incumbent is the candidate's own answers, shuffled."""
        rows, split = self.table.labelled(GATE), GATE
        if rows.frame.empty:
            rows, split = self.table.labelled(VALIDATION), VALIDATION
        else:
            rows = Table(rows.frame[~self.profile.fitted_on(rows)], rows.space)
        ours = self.model.decide(self.model.predict_proba(rows.frame["text"]))
        shuffled = np.random.default_rng(self.settings.seed).permutation(ours)
        verdict = self._judge(rows, ours, shuffled)
        return verdict._replace(
            reason=f"nothing was live, so it was compared with chance on the {split} split: {verdict.reason}"
        )


_LIVE = "the best model has not changed"


def submit(params: Params, dataset: str, commit: str | None) -> Decision:
    """The candidate has the best macro-F1 on the validation split. The caller sees that no stage is stale."""
    if dataset in params.policies:
        return submit_policy(dataset, commit)
    layout, settings = Layout(dataset), params.dataset(dataset).gate
    if not (reports := read_reports(params, dataset)):
        raise ModsiftError(f"The dataset {dataset} has no evaluated model. Run: dvc repro")
    best = best_model(reports)
    bundle = layout.models / best
    version = Version(
        digest=digest_of(bundle),
        model=best,
        validation_macro_f1=reports[best][VALIDATION]["macro_f1"] or 0,
        data_sha256=read_json(bundle / MANIFEST)["training"]["data_sha256"],
        commit=commit,
    )
    inputs = hashlib.sha256(
        (sha256(layout.data("validated") / ROWS) + settings.model_dump_json()).encode()
    ).hexdigest()
    shelf = Shelf(dataset)
    return shelf.change(_Submission(shelf, bundle, version, settings, inputs).decide)

"""The evaluate stage of release 0.1.0's dvc.yaml, whose students depend on a note from each teacher."""

from modsift.bundle.manifest import digest_of
from modsift.core.files import write_json
from modsift.workspace.layout import Layout
from modsift.workspace.params import Params
from modsift.workspace.stages import evaluate


def run(params: Params, key: str) -> None:
    evaluate.run(params, key)
    spec = params.run(key)
    notes = Layout(spec.dataset).data("teacher" if spec.tier == "base" else "student")
    write_json(notes / f"{spec.model}.json", {"bundle": digest_of(spec.bundle)})

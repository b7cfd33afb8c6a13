"""The train stage of release 0.1.0's dvc.yaml, which has no calibrate stage."""

from modsift.api.calibrating import calibrated
from modsift.bundle.model import Model
from modsift.workspace.params import Params
from modsift.workspace.stages.train import train_run


def run(params: Params, key: str) -> None:
    spec = params.run(key)
    trained = train_run(params, key, {each.model: Model.load(each.bundle) for each in params.others(spec)})
    (model := calibrated(trained, params.dataset(spec.dataset).decisions)).save(spec.bundle)
    for warning in model.manifest.warnings:
        print(warning)

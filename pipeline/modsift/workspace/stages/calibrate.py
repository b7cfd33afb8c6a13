from modsift.api.calibrating import calibrated
from modsift.bundle.tuning import Trained
from modsift.workspace.params import Params


def run(params: Params, key: str) -> None:
    spec = params.run(key)
    model = calibrated(Trained.load(spec.trained), params.dataset(spec.dataset).decisions)
    model.save(spec.bundle)
    thresholds = ", ".join(f"{label} {value:.3f}" for label, value in model.rule.thresholds.items())
    print(f"{spec.bundle}: thresholds {thresholds}", *model.manifest.warnings, sep="\n")

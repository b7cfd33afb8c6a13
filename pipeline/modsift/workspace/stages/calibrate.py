from modsift.api.calibrating import calibrated
from modsift.bundle.tuning import Trained
from modsift.workspace.params import Params


def run(params: Params, key: str) -> None:
    spec = params.run(key)
    dataset = params.dataset(spec.dataset)
    model = calibrated(Trained.load(spec.trained), dataset.decisions, dataset.thresholds_of(spec.model))
    model.save(spec.bundle)
    thresholds = ", ".join(f"{label} {value:.3f}" for label, value in model.rule.thresholds.items())
    print(f"{spec.bundle}: thresholds {thresholds}", *model.manifest.warnings, sep="\n")

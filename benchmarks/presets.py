"""Each preprocessing preset with the linear model, on the validation splits. No test row is scored."""

from typing import get_args

from modsift.text.settings import TextSettings
from modsift.workspace.editing import editing
from workspace import CORPORA, bundle_macro_f1, run, workspace


def macro_f1(corpus: str, preset: str) -> float:
    with editing() as document:
        document["datasets"][corpus]["preprocess"] = {"preset": preset}
    run(f"dvc repro calibrate@{corpus}-linear")
    return bundle_macro_f1(corpus, "linear")


def main() -> None:
    with workspace():
        print(f"| Preset | {' | '.join(CORPORA)} |\n|---|---|---|")
        for preset in get_args(TextSettings.model_fields["preset"].annotation):
            print(f"| {preset} | {' | '.join(f'{macro_f1(corpus, preset):.3f}' for corpus in CORPORA)} |")


if __name__ == "__main__":
    main()

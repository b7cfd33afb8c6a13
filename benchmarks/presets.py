"""Each preprocessing preset with the linear model, on the validation splits. No test row is scored."""

from typing import get_args

from sklearn.metrics import f1_score

import modsift
from modsift.config.layout import Layout
from modsift.config.text import TextSettings
from modsift.datasets.split import VALIDATION
from modsift.datasets.table import Table
from modsift.workspace.edit import editing
from workspace import CORPORA, run, workspace


def macro_f1(corpus: str, preset: str) -> float:
    with editing() as document:
        document["datasets"][corpus]["preprocess"]["preset"] = preset
    run(f"dvc repro train@{corpus}-linear")
    layout = Layout(corpus)
    rows = Table.load(layout.data("validated")).labelled(VALIDATION)
    model = modsift.load(layout.models / "linear")
    return f1_score(rows.targets(), model.decide(model.predict_proba(rows.frame["text"])), average="macro")


def main() -> None:
    with workspace():
        print(f"| Preset | {' | '.join(CORPORA)} |\n|---|---|---|")
        for preset in get_args(TextSettings.model_fields["preset"].annotation):
            print(f"| {preset} | {' | '.join(f'{macro_f1(corpus, preset):.3f}' for corpus in CORPORA)} |")


if __name__ == "__main__":
    main()

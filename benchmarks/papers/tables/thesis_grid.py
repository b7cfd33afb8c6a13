"""The 32 cells of Spithas (2020), from 8 runs: each longer one resumes from the last one's checkpoint."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from modsift.api.calibrating import calibrated
from modsift.api.evaluating import predictions
from modsift.api.fitting import fit
from modsift.bundle.settings import DecisionSettings
from modsift.core.files import write_json
from modsift.data.split import TEST
from modsift.data.table import Table
from modsift.evaluation.metrics import measure
from modsift.models.recurrent.model import LstmSettings
from modsift.workspace.layout import Layout
from modsift.workspace.params import load_params
from modsift.workspace.stages.models import stored_data

EPOCHS = (5, 10, 15, 20)
AS_DESCRIBED = {
    "pooling": "mean",
    "stem": 0,
    "embedding_dropout": 0,
    "class_balance": 0,
    "patience": 0,
    "learning_rate": 0.001,
}


def main() -> None:
    params, cells = load_params(), []
    data, test = (
        stored_data(params, "thesis"),
        Table.load(Layout("thesis").data("validated")).labelled(TEST),
    )
    data = replace(data, compute=data.compute.model_copy(update={"checkpoint_seconds": 0}))
    for embeddings, layers, both in product(("frozen", "learned"), (1, 2), (False, True)):
        with TemporaryDirectory() as scratch:
            for epochs in EPOCHS:
                cell = {"embeddings": embeddings, "layers": layers, "bidirectional": both, "epochs": epochs}
                settings = LstmSettings.parse(AS_DESCRIBED | cell, "The cell")
                trained = fit("lstm", settings, replace(data, checkpoint=Path(scratch, "run.ckpt")))
                model = calibrated(trained, DecisionSettings())
                cells.append(cell | {TEST: measure(predictions(model, test), params.evaluate).model_dump()})
    write_json(Path("tables/thesis.json"), cells)


if __name__ == "__main__":
    main()

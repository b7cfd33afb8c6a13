"""The 32 cells of Spithas (2020), from 8 runs: each longer one resumes from the last one's checkpoint."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from modsift.api.evaluating import predictions
from modsift.api.searching import Study, search
from modsift.api.trials import Request, Trial
from modsift.core.files import write_json
from modsift.data.split import TEST
from modsift.data.table import Table
from modsift.evaluation.metrics import measure
from modsift.workspace.layout import Layout
from modsift.workspace.params import load_params
from modsift.workspace.tuning import problem_of

GRID: dict[str, list[object]] = {
    "embeddings": ["frozen", "learned"],
    "layers": [1, 2],
    "bidirectional": [False, True],
    "epochs": [5, 10, 15, 20],
}
AS_DESCRIBED = {
    "pooling": "mean",
    "stem": 0,
    "embedding_dropout": 0,
    "class_balance": 0,
    "patience": 0,
    "learning_rate": 0.001,
}


def main() -> None:
    params, study = load_params(), Study(space=GRID, is_grid=True)
    cells = list[dict[str, object]]()
    problem = problem_of(params, replace(params.run("thesis-lstm"), values=AS_DESCRIBED))
    test = Table.load(Layout("thesis").data("validated")).labelled(TEST)
    compute = problem.data.compute.model_copy(update={"checkpoint_seconds": 0})

    def train(request: Request) -> Trial:
        checkpoint = Path(scratch, "{embeddings}-{layers}-{bidirectional}.ckpt".format(**request.settings))
        data = replace(problem.data, compute=compute, checkpoint=checkpoint)
        trial, model = replace(problem, data=data).train(request)
        assert model
        # The thesis reports every cell on the test rows. The search sees none of these figures.
        cells.append(
            request.settings | {TEST: measure(predictions(model, test), params.evaluate).model_dump()}
        )
        return trial

    points = study.points()
    with TemporaryDirectory() as scratch:
        for trial in search(study, points[0], train, len(points)):
            print(f"{trial.settings}: validation macro-F1 {trial.macro_f1}", flush=True)
    write_json(Path("tables/thesis.json"), cells)


if __name__ == "__main__":
    main()

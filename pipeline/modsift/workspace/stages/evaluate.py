from modsift.api.evaluating import evaluate_run
from modsift.bundle.model import Model
from modsift.core.files import write_json
from modsift.data.table import Table
from modsift.encoders.frozen_encoder import vector_cache
from modsift.evaluation.metrics import format_metric
from modsift.evaluation.plots import plot_data
from modsift.workspace.layout import VECTOR_CACHE, Layout
from modsift.workspace.params import Params


def run(params: Params, key: str) -> None:
    spec = params.run(key)
    layout, folder = Layout(spec.dataset), Layout(spec.dataset).run_report(spec.model)
    table = Table.load(layout.data("validated"))
    with vector_cache(VECTOR_CACHE / spec.dataset):
        metrics, details, test = evaluate_run(Model.load(spec.bundle), table, params.evaluate)
    write_json(folder / "figures.json", metrics.model_dump(exclude_defaults=True))
    write_json(folder / "details.json", details.model_dump(), indent=None)
    for name, records in plot_data(test).items():
        write_json(folder / f"{name}.json", records, indent=None)
    figure = f"macro-F1 {format_metric(metrics.test.macro_f1)} on {metrics.test.rows:,} test rows"
    print(f"{spec.dataset}/{spec.model}: {metrics.test.gap('test row') or figure}")

from modsift.core.errors import ModsiftError
from modsift.core.files import atomic, write_json
from modsift.data.csv_writer import write_csv
from modsift.data.sampling import save_unsampled
from modsift.data.table import Table
from modsift.data.validation.facts import Facts, explain
from modsift.data.validation.findings import inspect, passed_on, summarise
from modsift.data.validation.suite import run_suite
from modsift.data.validation.summary import describe
from modsift.workspace.layout import Layout
from modsift.workspace.params import Params


def run(params: Params, name: str) -> None:
    layout, settings = Layout(name), params.dataset(name).validation
    table = Table.load(layout.data("ingested"))
    found = inspect(table)
    sample, left = passed_on(table, found, settings)
    summary = summarise(table, found, sample.about.get("warnings", "").splitlines())
    report = layout.reports / "validation"
    with atomic(report) as draft:
        stops = run_suite(name, table, found, settings, draft / "docs")
        write_json(draft / "summary.json", summary.model_dump() | {"passed": not stops})
        with write_csv(draft / "set_aside.csv") as writer:
            writer.write(["line", "reason", "id", "label", "text"])
            reasons = found.loc[~found["usable"], ["placeholder", "no_text", "unknown_label"]].idxmax(axis=1)
            rows = table.where(~found["usable"]).frame[["id", "unknown_label", "text"]].fillna("")
            places, cells = table.places(~found["usable"]), rows.itertuples(index=False)
            for place, reason, row in zip(places, reasons, cells, strict=True):
                writer.write([str(place), reason.replace("_", " "), *row])
    print(*describe(summary), *(f"Warning: {each}" for each in summary.warnings), sep="\n  ")
    if stops:
        facts = Facts.of_table(table)
        causes = "".join(f"\n- {explain(stop, facts, settings)}" for stop in stops)
        raise ModsiftError(
            f"The dataset {name} failed validation.{causes}\n"
            f"See set_aside.csv and docs/index.html in {report}."
        )
    with atomic(layout.data("validated")) as draft:
        sample.save(draft)
        save_unsampled(draft, table, left)

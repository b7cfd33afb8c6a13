from modsift.core.errors import ModsiftError
from modsift.core.files import atomic, write_json
from modsift.data.csv_writer import write_csv
from modsift.data.table import Table
from modsift.data.validation.findings import inspect, summarise
from modsift.data.validation.messages import describe, explain
from modsift.data.validation.suite import run_suite
from modsift.workspace.layout import Layout
from modsift.workspace.params import Params


def run(params: Params, name: str) -> None:
    layout, settings = Layout(name), params.dataset(name).validation
    table = Table.load(layout.data("ingested"))
    found = inspect(table)
    summary = summarise(table, found)
    report = layout.reports / "validation"
    with atomic(report) as draft:
        stops = run_suite(name, table, found, settings, draft / "docs")
        write_json(draft / "summary.json", {"passed": not stops} | summary)
        with write_csv(draft / "set_aside.csv") as writer:
            writer.write(["line", "reason", "id", "label", "text"])
            rows = table.frame.loc[found["set_aside"], ["id", "unknown_label", "text"]].fillna("")
            for place, (index, *cells) in zip(
                table.places(found["set_aside"]), rows.itertuples(), strict=True
            ):
                writer.write(
                    [str(place), "no text" if found.at[index, "no_text"] else "unknown label", *cells]
                )
    print(*describe(summary), sep="\n  ")
    if stops:
        reasons = "".join(f"\n- {explain(stop, table, summary, settings)}" for stop in stops)
        raise ModsiftError(
            f"The dataset {name} failed validation.{reasons}\n"
            f"See set_aside.csv and docs/index.html in {report}."
        )
    table.where(found["kept"]).save(layout.data("validated"))

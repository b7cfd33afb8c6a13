from modsift.config.files import write_json
from modsift.config.layout import Layout
from modsift.config.params import Params
from modsift.evaluation.results import headline, read_reports, show


def run(params: Params, name: str) -> None:
    reports = read_reports(params, name)
    write_json(Layout(name).reports / "metrics.json", headline(reports))
    show(name, reports)

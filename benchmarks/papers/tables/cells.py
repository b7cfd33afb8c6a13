"""The metrics of this workspace's runs, as cells of Markdown tables."""

import re
import time
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any

from modsift.bundle.model import Model
from modsift.core.files import read_json
from modsift.data.split import TEST
from modsift.data.table import Table
from modsift.evaluation.metrics import Metrics
from modsift.evaluation.run import RunMetrics
from modsift.workspace.layout import TRAINING_SECONDS, Layout
from modsift.workspace.params import load_params
from modsift.workspace.results import read_results

NOT_RUN = "not run"
PARAMS = load_params()
REPORTS = {name: read_results(PARAMS, name) for name in PARAMS.datasets}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def f1_pair(*runs: Metrics) -> str:
    means = (fmean(run.per_class[label].f1 or 0 for run in runs) for label in ("flagged", "ok"))
    return " / ".join(f"{mean:.2f}" for mean in means)


class Seeds:
    """A dataset's runs of one name, alone or followed by a seed."""

    def __init__(self, dataset: str, name: str) -> None:
        self.dataset, reports = dataset, REPORTS[dataset]
        self.models = [each for each in reports if re.fullmatch(rf"{name}(-\d)?", each)]
        self.reports = [reports[each] for each in self.models]

    def _show(self, pattern: str, metric: Callable[[RunMetrics], float | None]) -> str:
        values = [value for value in map(metric, self.reports) if value is not None]
        return pattern.format(fmean(values)) if values else NOT_RUN

    def mean(self, metric: str = "macro_f1", split: str = "test") -> str:
        return self._show("{:.3f}", lambda report: getattr(getattr(report, split), metric))

    def interval(self, metric: str = "macro_f1") -> str:
        low = self._show("{:.3f}", lambda report: report.test.intervals[metric][0])
        high = self._show("{:.3f}", lambda report: report.test.intervals[metric][1])
        return f"{self.mean(metric)} ({low}–{high})" if self.reports else NOT_RUN

    def spread(self) -> str:
        values = [report.test.macro_f1 for report in self.reports if report.test.macro_f1 is not None]
        return f"{len(values)}: {min(values):.3f}–{max(values):.3f}" if len(values) > 1 else str(len(values))

    def labels(self) -> str:
        return self._show("{:,.0f}", lambda report: report.labels_read)

    def pair(self) -> str:
        return f1_pair(*(report.test for report in self.reports)) if self.reports else NOT_RUN

    def seconds(self) -> float | None:
        """Return the first seed's training time, which is known only on the machine that trained."""
        path = TRAINING_SECONDS / f"{self.dataset}-{self.models[0]}.json"
        return read_json(path) if path.is_file() else None

    def speed(self) -> float:
        """Return the test texts that the first seed scores in a second of CPU time."""
        layout = Layout(self.dataset)
        model = Model.load(layout.models / self.models[0])
        texts = Table.load(layout.data("validated")).labelled(TEST).texts()
        first, *timed = texts[: 101 if model.started_from else None]
        model.predict_proba([first])
        start = time.process_time()
        model.predict_proba(timed)
        return len(timed) / (time.process_time() - start)

    def training(self) -> list[dict[str, Any]]:
        paths = [Layout(self.dataset).models / model / "bundle.json" for model in self.models]
        return [read_json(path)["training"] for path in paths]

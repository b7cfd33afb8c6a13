from itertools import compress
from pathlib import Path

import numpy as np

from modsift.bundle.model import Model
from modsift.core.files import write_json
from modsift.data.check_set import read_check_set
from modsift.data.sampling import every_key
from modsift.data.split import TRAIN
from modsift.data.table import Table
from modsift.evaluation.checks import run_check
from modsift.registry import profile
from modsift.workspace.layout import Layout, bundle_folder, run_of
from modsift.workspace.params import Params, look_up


def run(params: Params, key: str) -> None:
    check, seen = look_up(params.check_runs, key, "check"), set[str]()
    if (trained := run_of(check.bundle)) and trained[0] in params.datasets:
        rows = Layout(trained[0]).data("validated")
        seen = set(every_key(Table.load(rows), rows).labelled(TRAIN).frame["key"])
    model, data = Model.load(folder := bundle_folder(check.bundle)), read_check_set(check.entry.ingest)
    if (folder / profile.FILE).is_file():
        keys = [row.key for row in data.rows]
        fitted = profile.Profile.from_bytes((folder / profile.FILE).read_bytes()).fitted_texts
        seen = set(compress(keys, np.isin(profile.hashes(keys), fitted)))
    seen |= set(model.out_of_fold.keys.tolist() if model.out_of_fold else ())
    metrics = run_check(model, data, seen, check.entry.flagged, params.evaluate)
    write_json(Path(check.output), metrics.model_dump())
    print(f"{check.bundle}: scored {metrics.rows:,} rows of {check.name}")

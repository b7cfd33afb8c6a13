"""The demo's workspace: a live model of most of the sample, and the rest of it as that model's traffic."""

import csv
from contextlib import chdir
from pathlib import Path

from modsift.core.errors import ModsiftError
from modsift.data.csv_writer import write_csv
from modsift.queue.arrivals import Comment, arrivals, judge
from modsift.queue.records import Version
from modsift.queue.store import accounts
from modsift.queue.store.database import Database
from modsift.queue.store.intake import Intake
from modsift.registry.models import locate
from modsift.workspace.template import TEMPLATE, is_workspace
from modsift.workspace.workspace import Workspace

DATASET, MODEL, MODERATOR = "demo", "demo@live", "demo"
QUEUE, AUDIT_RATE, EXPORTED = "sqlite:///queue.db", 0.2, 280
_EXPORT = Path("demo-export.csv")


def prepare_demo(folder: Path) -> str:
    """Make what is missing, and return a new key for the demo's moderator."""
    if any(folder.glob("*")) and not (is_workspace(folder) and (folder / _EXPORT).is_file()):
        raise ModsiftError(f"{folder} holds other files. Name a new folder for the demo.")
    with (TEMPLATE / "data/sample/comments.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    workspace = Workspace(folder)
    with chdir(folder), Database(QUEUE, create=True) as database:
        with write_csv(_EXPORT, True) as writer:
            for row in (header, *rows[:EXPORTED]):
                writer.write(row)
        is_new = not accounts.list_accounts(database)
        if not workspace.registry(DATASET).index().live:
            print(f"Training a first model on {EXPORTED} comments of the sample, in {folder}.", flush=True)
            if DATASET not in workspace.params.datasets:
                options = {"positive": "rude", "language": "en,pt", "models": "linear", "from_queue": QUEUE}
                workspace.add_dataset(DATASET, _EXPORT, **options)
            workspace.run()
            workspace.submit(DATASET, promote="the demo's first model")
        if not is_new:
            return accounts.reset_key(database, MODERATOR)
        name, digest, load = locate(MODEL)
        comments = [
            Comment(text, f"sample-{line}") for line, (text, *_) in enumerate(rows[EXPORTED:], EXPORTED)
        ]
        model = load()
        judged = judge(model, [each.text for each in comments])
        Intake(database).add(arrivals("", Version.of(model, name, digest), comments, judged, AUDIT_RATE))
        return accounts.add_account(database, MODERATOR)

"""What `modsift start` makes: a workspace, a queue, a dataset of its decisions and a first live model."""

import base64
import csv
import re
import secrets
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from modsift.core.builtin import BUILTIN, bundle_path
from modsift.core.errors import ModsiftError
from modsift.core.files import atomic
from modsift.core.settings import check_name
from modsift.core.urls import SQLITE
from modsift.queue.arrivals import Comment, arrivals, judge
from modsift.queue.audit import FIRST_RATE
from modsift.queue.records import Version
from modsift.queue.store import accounts
from modsift.queue.store.database import Database
from modsift.queue.store.intake import Intake
from modsift.queue.store.upkeep import latest_arrival
from modsift.registry.models import ModelRegistry, locate
from modsift.workspace.datasets import AddOptions, attach_queue, queue_dataset
from modsift.workspace.editing import editing
from modsift.workspace.layout import SCRATCH, STARTED, WEBHOOK_SECRET
from modsift.workspace.params import Params
from modsift.workspace.queues import stored_url
from modsift.workspace.template import TEMPLATE, create, is_workspace
from modsift.workspace.upgrade import current_params

QUEUE, ADMIN, SITE, DEMO = f"{SQLITE}queue.db", "admin", "site", "demo"


class Community(NamedTuple):
    dataset: str
    queue: str
    name: str
    """In the queue. It is empty unless the dataset reads one of several communities."""

    @property
    def sources(self) -> dict[str, str]:
        return {self.name: f"{self.dataset}@live"}


def _dataset(params: Params, folder: Path) -> str:
    """Return the one that an earlier start made, or else the folder's name."""
    queued = [name for name, each in params.datasets.items() if each.ingest.queue]
    if len(queued) > 1:
        raise ModsiftError(f"Which of {', '.join(queued)} is to be served? Choose one with --name.")
    slug = re.sub(r"[^a-z0-9_]+", "-", folder.name.lower()).strip("-_")[:64]
    return queued[0] if queued else slug or "community"


def _prepare(name: str, queue: str | None, languages: list[str]) -> Community:
    """Make what the current workspace lacks. Each step is safe to repeat, so a crash leaves no dead end."""
    dataset = current_params().datasets.get(name)
    own = dataset.ingest.queue if dataset else None
    if own and queue and own != stored_url(queue):
        raise ModsiftError(f"{name} learns from the queue {own}. Leave out --queue, or edit params.yaml.")
    url = queue or own or QUEUE
    with Database(url, create=True) as database:
        database.migrate()
    if not dataset:
        with editing() as document:
            document["datasets"][name] = queue_dataset(name, stored_url(url), ",".join(languages) or "en")
    elif not own:
        attach_queue(name, AddOptions(from_queue=url))
    if not ModelRegistry(name).index().live:
        from modsift.workspace.promotion import made_live, submit_bundle  # a restart need not wait for it

        made_live(name, submit_bundle(name, bundle_path(BUILTIN)), "nothing was live")
    return Community(name, url, (dataset and dataset.ingest.community) or "")


@contextmanager
def started(folder: Path, name: str | None, queue: str | None, languages: list[str]) -> Iterator[Community]:
    """Enter a community's workspace, which is made if need be, and keep any other `start` out of it."""
    if name is not None:
        check_name(name)
    if not is_workspace(folder):
        if folder.is_file() or any(each.suffix not in (".yaml", ".yml") for each in folder.glob("[!.]*")):
            raise ModsiftError(f"{folder} holds other files. Name a new folder, or a workspace.")
        create(folder, sample=False)
    with chdir(folder):
        SCRATCH.mkdir(exist_ok=True)
        try:
            lock = FileLock(STARTED, blocking=False).acquire()
        except Timeout:
            raise ModsiftError(f"modsift start is running in {folder} already.") from None
        with lock:
            yield _prepare(name or _dataset(current_params(), folder), queue, languages)


def first_key(community: Community) -> str | None:
    """Return the key of a new admin, unless the queue has accounts."""
    with Database(community.queue) as database:
        return None if accounts.list_accounts(database) else accounts.add_account(database, ADMIN, "admin")


def webhook_secret() -> str:
    """Return the workspace's own, which is made once."""
    if not WEBHOOK_SECRET.exists():
        with atomic(WEBHOOK_SECRET) as draft:
            draft.touch(0o600)
            draft.write_text(f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}\n", "ascii")
    return WEBHOOK_SECRET.read_text("utf-8").strip()


def site_key(community: Community) -> str | None:
    """Return the key of a new account for the site, unless the queue has one."""
    with Database(community.queue) as database:
        if any(each.role == "site" or each.name == SITE for each in accounts.list_accounts(database)):
            return None
        return accounts.add_account(database, SITE, "site")


def check_demo(folder: Path) -> None:
    if is_workspace(folder):
        with chdir(folder):
            if list(current_params().datasets) not in ([], [DEMO]):
                raise ModsiftError(f"{folder} is a workspace of yours. Name a new folder for the demo.")


def demo_key(community: Community) -> str:
    """Send the sample through an empty queue, and return a new key for the demo's admin."""
    with Database(community.queue) as database:
        if latest_arrival(database) is None:
            with (TEMPLATE / "data/sample/comments.csv").open(encoding="utf-8", newline="") as file:
                _, *rows = csv.reader(file)
            name, digest, load = locate(community.sources[""])
            comments = [Comment(text, f"sample-{line}") for line, (text, *_) in enumerate(rows, start=1)]
            model = load()
            judged, version = judge(model, [each.text for each in comments]), Version.of(model, name, digest)
            Intake(database).add(arrivals("", version, comments, judged, FIRST_RATE, in_order=True))
        if any(each.name == DEMO for each in accounts.list_accounts(database)):
            return accounts.reset_key(database, DEMO)
        return accounts.add_account(database, DEMO, "admin")

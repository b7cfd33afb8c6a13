"""What must be true, whatever the fault."""

import hashlib
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from helpers import macro_f1
from modsift.bundle.model import Model
from modsift.core.files import read_json, sha256
from modsift.registry.models import ModelRegistry
from modsift.workspace.runner.dvc import read_lock
from services import until
from soak.host import REGISTRY, UNFINISHED

BUNDLE = "models/d/linear"


def score(model, rows):
    texts, labels = zip(*rows, strict=True)
    return macro_f1(np.array(labels) == "rude", np.array(model.predict(list(texts))) == "flagged")


def eventually(find, complaint):
    """Wait until `find` finds nothing."""
    try:
        until(lambda: not find(), 60)
    except TimeoutError:
        raise AssertionError(f"{complaint}: {find()}") from None


def live_model(before, rows):
    """Return the live model, which must be whole, and no worse on these rows than the one before."""
    index = (registry := ModelRegistry("d", REGISTRY)).index()
    assert index.live, f"nothing is live: {registry.describe()}"
    version = index.versions[index.live - 1]
    with TemporaryDirectory() as scratch:
        registry.download(version, folder := Path(scratch))
        assert sha256(folder / "bundle.json") == version.digest, "the live version is not the registered one"
        files = read_json(folder / "bundle.json")["files"]
        assert {name: sha256(folder / name) for name in files} == files, "the live version is damaged"
        model = Model.load(folder)
    now, then = score(model, rows), score(before or model, rows)
    assert now >= then, f"the live model got worse: macro-F1 {then:.3f}, then {now:.3f}"
    return model


def decision(host, rows):
    """Return the gate's decision on the workspace's model, and that model's macro-F1 on these rows."""
    index = ModelRegistry("d", REGISTRY).index()
    number = index.number(sha256(host.workspace / BUNDLE / "bundle.json"))
    assert number == len(index.versions), "the newest version is not the workspace's model"
    first = next(each for each in index.decisions if each.version == number)
    return first, score(Model.load(host.workspace / BUNDLE), rows)


def outputs_are_pushed(host):
    def stored(md5):
        reply = host.s3.client.get_object(Bucket="team", Key=f"dvc/files/md5/{md5[:2]}/{md5[2:]}")
        content = reply["Body"].read()
        assert hashlib.md5(content).hexdigest() == md5.removesuffix(".dir"), f"the remote's {md5} is damaged"
        return content

    for name, stage in read_lock(host.workspace)["stages"].items():
        for output in stage["outs"] * ("@" in name):
            content = stored(output["md5"])
            for file in json.loads(content) if output["md5"].endswith(".dir") else []:
                stored(file["md5"])


def no_run_is_left(host):
    def unfinished():
        tasks = host.api.post("task_runs/filter", task_runs={"state": {"type": {"any_": ["RUNNING"]}}})
        return [(each["name"], each["state_name"]) for each in host.api.runs("retrain", *UNFINISHED) + tasks]

    eventually(unfinished, "Prefect shows runs that have ended as unfinished")


def no_process_is_left(host):
    eventually(host.strays, "processes were left behind")


def no_draft_is_left(host):
    found = [
        path for name in ("data", "models", "reports") for path in (host.workspace / name).rglob(".tmp-*")
    ]
    assert not found, f"a stage's unfinished files were left behind: {found}"


def a_clone_can_pull(host):
    host.run("git add -A && git -c user.name=soak -c user.email=soak@localhost commit -m retrained")
    host.run("git clone . ../clone")
    clone = host.disk / "clone"
    stale = json.loads(
        host.run("modsift configure && modsift link && dvc pull && dvc status --json", clone).splitlines()[-1]
    )
    assert not [name for name in stale if "@" in name], f"a fresh clone has stale stages: {stale}"
    assert sha256(clone / BUNDLE / "bundle.json") == sha256(host.workspace / BUNDLE / "bundle.json")
    Model.load(clone / BUNDLE)

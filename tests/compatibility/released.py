"""What make.py records of a release, and the tests observe again. It uses the public surface only."""

import csv
import inspect
import io
import json
import os
import re
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from typing import get_origin
from unittest.mock import patch

HERE = Path(__file__).resolve().parent
WORKSPACE, RECORDED = HERE / "workspace-0.1.0", HERE / "recorded-0.1.0"
STORED_GITIGNORE = "dot-gitignore"
"""Under its own name, a workspace's .gitignore would hide the stored models and registry from git."""
ANY_TEXT = "<any text>"

TEXTS = [
    "the soup was really good today",
    "you fool, this post again",
    "what a twit",
    "you f00l",
    "a photo of my cat and my hamster",
    "bom dia",
    "",
    "The bus was very long today. " * 40 + "What a clown.",
]
MODELS = ["models/forum/linear", "models/forum/fast", "forum@1", "forum@live", "models/policies/pets"]


def _held_in_place_of_removed(entry):
    """From 0.3.0, as its changelog says, a removal that has no proof is a review."""
    import modsift

    if modsift.__version__ == "0.1.0":
        return entry
    if entry.keys() == {"review", "remove"}:
        return entry | {"remove": [None] * len(entry["remove"])}
    actions = {key: json.dumps(entry[key]) for key in entry.keys() & {"action", "actions", "act"}}
    return entry | {key: json.loads(each.replace('"remove"', '"review"')) for key, each in actions.items()}


def recorded(name):
    text = (RECORDED / f"{name}.json").read_text(encoding="utf-8")
    return json.loads(text, object_hook=_held_in_place_of_removed)


def assert_kept(found, expected, tolerance=1e-5, where="result"):
    """A mapping may have gained keys, and a number may be off by `tolerance`. All else must be the same."""
    if isinstance(expected, dict):
        assert isinstance(found, dict), f"{where} is {found!r}, not a mapping"
        for key, value in expected.items():
            assert key in found, f"{where} has lost {key!r}"
            assert_kept(found[key], value, tolerance, f"{where}[{key!r}]")
    elif isinstance(expected, list):
        assert isinstance(found, list) and len(found) == len(expected), f"{where}: {found!r} != {expected!r}"
        for place, pair in enumerate(zip(found, expected, strict=True)):
            assert_kept(*pair, tolerance, f"{where}[{place}]")
    elif expected == ANY_TEXT:
        assert isinstance(found, str) and found, f"{where} is {found!r}, not a text"
    elif {type(found), type(expected)} <= {int, float}:
        assert abs(found - expected) <= tolerance, f"{where}: {found} != {expected}"
    else:
        assert (type(found), found) == (type(expected), expected), f"{where}: {found!r} != {expected!r}"


def read_csv(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


# Workspaces and commands


def environment(folder):
    """PYTHONPATH is inherited. What DVC and Prefect keep between runs goes beside the workspace."""
    dropped = ("GIT_", "PREFECT_", "MODSIFT_REGISTRY", "MODSIFT_API_KEY")
    return {name: value for name, value in os.environ.items() if not name.startswith(dropped)} | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "DVC_SITE_CACHE_DIR": str(folder.parent / "dvc-site"),
        "PREFECT_HOME": str(folder.parent / "prefect-home"),
        "DO_NOT_TRACK": "1",
        "HF_HUB_OFFLINE": "1",
    }


def run(folder, *command):
    """Run a program in a workspace, and return its output. It must succeed."""
    result = subprocess.run(
        command, cwd=folder, env=environment(folder), capture_output=True, text=True, timeout=900
    )
    assert not result.returncode, f"{command} failed:\n{result.stdout}\n{result.stderr}"
    return result.stdout


def command(folder, *words):
    """Run `modsift` in this process, which saves its imports, and return its output. It must succeed."""
    from modsift.cli import main

    with (
        chdir(folder),
        patch.dict(os.environ, environment(Path(folder)), clear=True),
        patch.object(sys, "argv", ["modsift", *map(str, words)]),
        redirect_stdout(io.StringIO()) as output,
    ):
        try:
            main()
        except SystemExit as stopped:
            assert not stopped.code, f"modsift {words} failed: {stopped.code}"
    return output.getvalue()


def copy_workspace(folder):
    """Return a copy of the stored workspace, as a git repository with one commit and no link to any code."""
    shutil.copytree(WORKSPACE, folder, ignore=shutil.ignore_patterns("__pycache__"))
    for path in list(folder.rglob(STORED_GITIGNORE)):
        path.rename(path.with_name(".gitignore"))
    settings = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "--all"], [*settings, "commit", "-m", "A workspace of 0.1.0"]):
        run(folder, "git", *words)
    return folder


def predicted(folder, model, output):
    """Return the table that `modsift predict --band` writes, with its scores as numbers."""
    command(folder, "predict", model, "exports/unseen.csv", "--text", "body", "--band", "-o", output)
    rows = read_csv(output)
    return [{k: float(v) if k.startswith("score_") else v for k, v in row.items()} for row in rows]


def ingested(folder, dataset):
    """Return the labels of the reviewed rows, and the split of every row, by id."""
    import pyarrow.parquet as pq

    rows = pq.read_table(folder / "data/ingested" / dataset / "rows.parquet").to_pylist()
    return {
        "reviewed": {row["id"]: row["labels"] for row in rows if row["reviewed"]},
        "splits": {
            split: " ".join(sorted(row["id"] for row in rows if row["split"] == split))
            for split in ("train", "validation", "gate", "test")
        },
    }


# The command line


def _entries(text, heading):
    """Return the entries of one section of a help page, each as its first column and the rest."""
    section = re.search(rf"^{heading}:\n((?:  .*\n)+)", text, re.MULTILINE)
    entries = re.split(r"\n(?=  \S)", section[1]) if section else []
    parts = (re.split(r"\s{2,}", entry.strip(), maxsplit=1) for entry in entries)
    return [(first, " ".join("".join(rest).split())) for first, *rest in parts]


def _notes(text):
    """Return what the brackets at the end of an entry say."""
    notes = (re.search(r"\[([^][]*)\]$", text) or ["", ""])[1].split("; ")
    named = dict(note.split(": ", 1) for note in notes if ": " in note)
    return {"required": "required" in notes} | {k: named[k] for k in ("default", "env var") if k in named}


def interface(words):
    """Return a command's arguments, flags and subcommands, as its --help lists them."""
    text = command(HERE, *words, "--help")
    flags = {}
    for first, rest in _entries(text, "Options"):
        names = re.findall(r"(?:^|(?<=, )|(?<=/ ))--?[\w-]+", first)
        value = first.rpartition(names[-1])[2].strip()
        choices = {"choices": value.strip("[]<>{}").split("|")} if "|" in value else {}
        flags |= dict.fromkeys(names, {"takes_value": bool(value)} | choices | _notes(rest))
    usage = text.partition("\n\n")[0].partition("[OPTIONS]")[2]
    arguments = [
        {"name": word.strip("[]{}.").upper(), "required": word[0] != "[", "many": "..." in word}
        for word in usage.split()
    ]
    commands = [name for name, _ in _entries(text, "Commands")]
    return {"arguments": [] if commands else arguments, "flags": flags, "commands": commands}


# Python


def signature(value):
    """Return a callable's parameters, without their annotations. For anything else, return None."""
    if not callable(value) or get_origin(value) or (type(value) is type and issubclass(value, Exception)):
        return None
    return [
        {"name": each.name, "kind": each.kind.name}
        | {"required": each.default is each.empty and not each.kind.name.startswith("VAR_")}
        | ({"default": each.default} if isinstance(each.default, str | int | float | None) else {})
        for each in inspect.signature(value).parameters.values()
    ]


def assert_callable_as(value, expected):
    """Every call that fitted the `expected` parameters must still fit, and mean the same."""
    if expected is None:
        return
    found = signature(value)
    assert found is not None, f"{value!r} is no longer callable"
    named, places = {each["name"]: each for each in found}, [each["name"] for each in found]
    for place, each in enumerate(expected):
        now = named.pop(each["name"], None)
        assert now, f"{value!r} has lost {each['name']}"
        assert now["kind"] in (each["kind"], "POSITIONAL_OR_KEYWORD"), now
        assert "POSITIONAL" not in each["kind"] or places.index(each["name"]) == place, now
        assert each["required"] or not now["required"], now
        assert "default" not in each or now.get("default", ...) == each["default"], now
    assert not [name for name, each in named.items() if each["required"]]


def load(folder, name):
    import modsift

    return modsift.load(name if "@" in name else folder / name, registry=folder / "registry")


def results(model):
    """Return what each public method makes of TEXTS."""
    scores = model.predict_proba(TEXTS)
    return {
        "labels": model.labels,
        "is_policy": model.is_policy,
        "predict_proba": scores.tolist(),
        "whole_scores": model.whole_scores(TEXTS).tolist(),
        "predict": model.predict(TEXTS),
        "decide": model.decide(scores).tolist(),
        "name": model.name(model.decide(scores)),
        "actions": model.actions(TEXTS),
        "act": model.act(scores),
    } | ({"match": model.match(TEXTS)} if model.is_policy else {})


def assert_retrained(found, expected, tolerance=0.01):
    """Compare a new model's `results` with the record. It allows blank text, and has more text steps."""

    def without_blank(values):
        by_text = isinstance(values, list) and len(values) == len(TEXTS)
        return [value for text, value in zip(TEXTS, values, strict=True) if text] if by_text else values

    assert_kept(
        *({name: without_blank(each[name]) for name in expected} for each in (found, expected)), tolerance
    )


# HTTP


@contextmanager
def serving(folder, *words):
    """Start `modsift serve` on a free port, and give its address."""
    with subprocess.Popen(
        ["modsift", "serve", *words, "--port", "0"],
        cwd=folder,
        env=environment(folder),
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stdout)
            address = next(filter(None, addresses), None)
            assert address, "The server did not start."
            yield address[0]
        finally:
            server.kill()


def ask(address, method, path, body=None, headers=None):
    """Return the status, the media type and the body of the reply."""
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(address + path, data, headers or {}, method=method)
    try:
        reply = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60)
    except urllib.error.HTTPError as error:
        reply = error
    with reply:
        kind, text = reply.headers.get_content_type(), reply.read().decode().replace(address, "ADDRESS")
    parsed = json.loads(text) if text and kind == "application/json" else text
    return {"status": reply.status, "type": kind, "body": parsed}


def metric_types(address):
    text = ask(address, "GET", "/metrics?key=example")["body"]
    return dict(re.findall(r"^# TYPE (modsift_\w+) (\w+)$", text, re.MULTILINE))

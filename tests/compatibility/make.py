"""Make workspace-0.1.0/ and recorded-0.1.0/ with the released code. See README.md."""

import argparse
import json
import os
import random
import re
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import released
from released import MODELS, RECORDED, TEXTS, WORKSPACE, read_csv, run, write_csv

FILLER = "the a post game bus soup photo today again really this that very new old long"
OLD, NEW = ["idiot", "fool", "clown"], ["dolt", "twit"]
OFFERS, PETS = ["discount", "coupon", "subscribe"], ["cat", "dog", "hamster"]
RULES = {
    "insults": "No insults. Never say idiot, fool or clown.",
    "offers": "No discount or coupon offers. Do not ask people to subscribe.",
    "pets": "No cat or dog. Do not post a hamster.",
}
COLUMNS = ["--text", "body", "--label", "verdict", "--positive", "removed"]
LEFT_OUT = [
    *(".git", ".dvc/cache", ".dvc/tmp", ".modsift", "pipeline", "data/linked", "data/encoded"),
    *("reports/*/validation", "reports/*/report.html", "registry/**/*.lock", "**/__pycache__"),
]


def posts(count, marks, seed, noise=0.0):
    """Return rows of id, text and verdict. A post with one of `marks` is removed, but for `noise`."""
    draw, rows = random.Random(seed), []
    for number in range(count):
        marked = draw.random() < 0.45
        words = draw.choices(FILLER.split(), k=6) + draw.choices(marks, k=marked)
        draw.shuffle(words)
        removed = marked != (draw.random() < noise)
        rows.append([f"{seed}-{number}", " ".join(words), "removed" if removed else "kept"])
    return rows


def tiny_encoder(folder):
    """Write a BERT with random weights, to which texts are alike if they share words."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    from modsift.models.policy.learner import everyday_comments

    text = " ".join([FILLER, *OLD, *NEW, *OFFERS, *PETS, *RULES.values(), *everyday_comments()])
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    tokens = list(dict.fromkeys([*special, *re.findall("[a-z]+", text.lower())]))
    BertTokenizer({token: k for k, token in enumerate(tokens)}, model_max_length=128).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    network = BertModel(BertConfig(vocab_size=len(tokens), max_position_embeddings=128, **sizes))
    with torch.no_grad():
        network.embeddings.word_embeddings.weight[5:] *= 20
        network.embeddings.word_embeddings.weight[1] = 0
    network.save_pretrained(folder)


def edit_params(path):
    """Change settings as a user would, comment included."""
    from ruamel.yaml import YAML

    (yaml := YAML()).indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    params = yaml.load(path)
    params["compute"]["accelerator"] = "cpu"
    params["retrain"]["parallel"] = 1
    params["evaluate"]["bootstrap_samples"] = 200
    # With the default targets, the noise in these labels would leave every text to review.
    params["datasets"]["forum"]["decisions"]["band"].update(precision=0.8, recall=0.85)
    sample = params["datasets"]["sample"]
    sample["embed"]["dimensions"], sample["graph"]["window"], sample["gate"]["margin"] = 32, 5, 0.01
    sample["decisions"]["recall"] = 0.8
    params["runs"]["sample-gcn"]["settings"]["epochs"] = 100
    (lstm := params["runs"]["sample-lstm"]["settings"])["hidden"] = 16
    lstm.yaml_add_eol_comment("enough for so few rows", "hidden")
    yaml.dump(params, path)


def build(folder):
    def modsift(*words):
        print(run(folder, "modsift", *words), flush=True)

    def repro(*stages):
        print(run(folder, "dvc", "repro", *stages), flush=True)

    def export(name, rows):
        write_csv(folder / "exports" / f"{name}.csv", [["id", "body", "verdict"], *rows])

    folder.mkdir()
    modsift("init", ".", "--sample")
    for name in ("exports", "rules"):
        (folder / name).mkdir()
    for name, text in RULES.items():
        (folder / "rules" / f"{name}.txt").write_text(text + "\n")
    export("forum", first := posts(450, OLD, 1, noise=0.06))
    export("market", posts(200, OFFERS, 2))
    export("appeals", posts(60, OLD + NEW, 3, noise=0.1))
    export("pets", posts(16, PETS, 4))
    write_csv(folder / "exports/unseen.csv", [["id", "body"], *enumerate(TEXTS)])

    forum = ["forum", "exports/forum.csv", *COLUMNS, "--id", "id", "--licence", "CC0"]
    modsift("dataset", "add", *forum, "--precision", "0.9", "--models", "linear,fast")
    edit_params(folder / "params.yaml")
    modsift("check", "add", "appeals", "exports/appeals.csv", *COLUMNS, "--model", "models/forum/linear")
    repro("report@forum")
    modsift("registry", "submit", "forum")

    unlabelled = [[id, text, ""] for id, text, _ in posts(40, OLD + NEW, 6)]
    export("forum", [*first, *posts(450, NEW, 5, noise=0.06), *unlabelled])
    repro("evaluate@forum-linear")
    sheet = folder.parent / "sheet.csv"
    modsift("review", "forum", "-o", str(sheet), "--rows", "12", "--suspects", "4", "--model", "linear")
    rows = read_csv(sheet)
    for row in rows:
        row["label"] = "flagged" if set(row["text"].split()) & {*OLD, *NEW} else "ok"
    write_csv(sheet, [list(rows[0]), *(row.values() for row in rows)])
    modsift("review", "forum", "--import", str(sheet))
    repro("report@forum")
    modsift("registry", "submit", "forum")

    tiny_encoder(folder / "encoder")
    market = ["market", "exports/market.csv", *COLUMNS, "--licence", "CC0", "--models", "linear"]
    modsift("dataset", "add", *market, "--policy", "rules/offers.txt", "--family", "spam")
    modsift("policy", "task", "forum", "--policy", "rules/insults.txt", "--family", "harassment")
    trial = "trial={draws: 3, shots: [0, 8], families: [spam]}"
    modsift("policy", "start", "tiny", "--encoder", "encoder", "--set", "training.steps=10", "--set", trial)
    examples = ["--examples", "exports/pets.csv", *COLUMNS]
    modsift("policy", "add", "pets", "--policy", "rules/pets.txt", *examples, "--start", "tiny")
    repro("adapt@pets", "meta_evaluate@tiny")
    modsift("registry", "submit", "pets")
    import modsift as package

    live, first = (package.load(f"forum@{each}", registry=folder / "registry") for each in ("live", 1))
    assert live.manifest != first.manifest, "The gate held the second version."


def store(folder, private):
    """Copy the workspace without its caches and links. No file may hold one of the `private` paths."""
    for path in [path for pattern in LEFT_OUT for path in folder.glob(pattern)]:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    for path in list(folder.rglob(".gitignore")):
        path.rename(path.with_name(released.STORED_GITIGNORE))
    for path in filter(Path.is_file, folder.rglob("*")):
        assert not any(os.fsencode(each) in path.read_bytes() for each in private), path
    shutil.rmtree(WORKSPACE, ignore_errors=True)
    shutil.copytree(folder, WORKSPACE)


def commands(words=()):
    found = released.interface(words)
    hidden = [] if words else ["link", "stage"]  # dvc.yaml calls them
    result = {" ".join(["modsift", *words]): found}
    for name in found["commands"] + hidden:
        result |= commands([*words, name])
    return result


def python(folder):
    import modsift

    models = {name: released.load(folder, name) for name in MODELS}
    model = models[MODELS[0]]
    return {
        "exports": {name: released.signature(getattr(modsift, name)) for name in modsift.__all__},
        "members": {name: released.signature(getattr(model, name)) for name in dir(model) if name[0] != "_"},
        "results": {name: released.results(each) for name, each in models.items()},
        "manifests": {name: each.manifest.model_dump(mode="json") for name, each in models.items()},
    }


def without_wording(value):
    """Drop a reply's descriptions. Of a message or a random id, keep only that it is a text."""
    if isinstance(value, list):
        return list(map(without_wording, value))
    if not isinstance(value, dict):
        return value
    return {
        key: released.ANY_TEXT if key == "message" or str(each).startswith("modr-") else without_wording(each)
        for key, each in value.items()
        if key not in ("description", "title")
    }


def http(folder):
    words = ["forum@live", "--api-key", "example", "--language", "en", "--max-batch", "10"]
    words += ["--attribute", "INSULT=flagged", "--category", "harassment=flagged"]
    key, analyze = {"Authorization": "Bearer example"}, "/v1alpha1/comments:analyze"
    comment = {"comment": {"text": "Nice 🙂 soup. You fool!"}, "requestedAttributes": {"TOXICITY": {}}}
    some = {"INSULT": {"scoreThreshold": 0.5}, "THREAT": {}}
    posted = {
        "score": ("/v1/score", {"texts": TEXTS[:7]}),
        "score-explained": ("/v1/score", {"texts": TEXTS[1:3], "explain": True}),
        "score-no-texts": ("/v1/score", {}),
        "score-too-many": ("/v1/score", {"texts": ["soup"] * 11}),
        "perspective": (analyze, comment),
        "perspective-spans": (
            analyze,
            comment | {"spanAnnotations": True, "clientToken": "t", "languages": ["en"], "doNotStore": True},
        ),
        "perspective-dropped": (
            analyze,
            comment | {"requestedAttributes": some, "dropUnsupportedAttributes": True},
        ),
        "perspective-unknown-attribute": (analyze, comment | {"requestedAttributes": some}),
        "perspective-other-language": (analyze, comment | {"languages": ["pt"]}),
        "perspective-empty": (analyze, comment | {"comment": {"text": ""}}),
        "openai": ("/v1/moderations", {"input": TEXTS[1], "model": "any"}),
        "openai-list": ("/v1/moderations", {"input": TEXTS[:3]}),
        "openai-parts": ("/v1/moderations", {"input": [{"type": "text", "text": t} for t in TEXTS[:2]]}),
        "openai-empty": ("/v1/moderations", {"input": []}),
    }
    requests = {name: ["POST", *each, key] for name, each in posted.items()}
    requests |= {f"{name}-no-key": ["POST", *posted[name]] for name in ("score", "perspective", "openai")}
    requests |= {
        "key-in-query": ["POST", f"{analyze}?key=example", comment],
        "key-in-google-header": ["POST", analyze, comment, {"X-Goog-Api-Key": "example"}],
        "health": ["GET", "/health"],
        "health-head": ["HEAD", "/health"],
        "metrics": ["GET", "/metrics"],
        "page": ["GET", "/"],
        "page-script": ["GET", "/page.js"],
        "page-style": ["GET", "/page.css"],
        "discovery": ["GET", "/$discovery/rest?version=v1alpha1"],
        "discovery-directory": ["GET", "/discovery/v1/apis/commentanalyzer/v1alpha1/rest"],
        "no-route": ["GET", "/nothing"],
    }
    with released.serving(folder, *words) as address:
        exchanges = {}
        for name, request in requests.items():
            reply = without_wording(released.ask(address, *request))
            if isinstance(reply["body"], str):
                del reply["body"]
            exchanges[name] = {"request": request, "reply": reply}
        paths = released.ask(address, "GET", "/openapi.json")["body"]["paths"]
        return {
            "serve": words,
            "routes": {path: sorted(methods) for path, methods in paths.items()},
            "metrics": released.metric_types(address),
            "exchanges": exchanges,
        }


def record(folder):
    facts = {
        "commands": commands(),
        "python": python(folder),
        "http": http(folder),
        "workspace": {
            "ingested": released.ingested(folder, "forum"),
            "predict": {name: released.predicted(folder, name, folder.parent / "out.csv") for name in MODELS},
        },
    }
    RECORDED.mkdir(exist_ok=True)
    for name, each in facts.items():
        text = json.dumps(each, indent=1, ensure_ascii=False)
        (RECORDED / f"{name}.json").write_text(text + "\n", encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="a checkout of the release")
    parser.add_argument("--record-only", action="store_true", help="keep the stored workspace")
    arguments = parser.parse_args()
    code = arguments.release.resolve() / "pipeline"
    sys.path.insert(0, str(code))
    os.environ |= {"PYTHONPATH": str(code), "OMP_NUM_THREADS": "1"}
    import modsift

    if modsift.__version__ != "0.1.0" or not Path(modsift.__file__).is_relative_to(code):
        sys.exit(f"{arguments.release} is not a checkout of modsift 0.1.0.")
    with TemporaryDirectory() as scratch:
        if not arguments.record_only:
            build(folder := Path(scratch, "made"))
            store(folder, [scratch, code.parent, sys.prefix, released.HERE])
        record(released.copy_workspace(Path(scratch, "copy")))


if __name__ == "__main__":
    main()

"""Record what the stored bundles of some formats make of the hard texts. README.md says when."""

import json
import sys
from pathlib import Path

import numpy as np

import modsift

TESTS = Path(__file__).parents[1]
STORED = TESTS / "stored"
KINDS = json.loads((TESTS / "migrations/texts.json").read_text(encoding="utf-8"))
TEXTS = [text for texts in KINDS.values() for text in texts]
CONTEXT = {
    "context": TEXTS[::-1],
    "features": {
        "age": [row * 7 % 1000 for row in range(len(TEXTS))],
        "plan": [["free", "paid", None][row % 3] for row in range(len(TEXTS))],
    },
}
"""For the bundle that is named context."""


def bundles(release):
    """Return the bundles of a format, by their paths within tests/."""
    folders = [STORED / release]
    if release == "format-3":
        folders.append(TESTS / "compatibility/workspace-0.1.0/models")
    found = [path.parent for folder in folders for path in folder.rglob("bundle.json")]
    return sorted(path.relative_to(TESTS).as_posix() for path in found)


def results(model, name, texts=TEXTS, context=CONTEXT):
    """Return arrays with a row for each text."""
    verdicts = model.judge(texts)
    found = {
        "scores": verdicts.scores,
        "labels": np.array(model.name(model.decide(verdicts.scores))),
        "reasons": np.array([each or "" for each in verdicts.reasons()]),
    }
    if name.endswith("/context"):
        found["with_context"] = model.judge(texts, **context).scores
    if "polic" in name:
        found["rule_scores"] = np.column_stack(list(model.rule_scores(texts).values()))
        found["match"] = np.array(model.match(texts))
    return found


def record(release):
    arrays = {}
    for name in bundles(release):
        for key, values in results(modsift.load(TESTS / name), name).items():
            arrays[f"{name}:{key}"] = values.astype(np.float32) if values.dtype.kind == "f" else values
    with (STORED / release / "recorded.npz").open("xb") as file:  # a record is never written over
        np.savez_compressed(file, **arrays)


if __name__ == "__main__":
    for release in sys.argv[1:]:
        record(release)

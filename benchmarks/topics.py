"""Whether a policy can find off-topic comments from a rule that names the topic: `topics.py FOLDER`.

A subreddit's comments are on its topic, and those of the other subreddits here are off it. The folder keeps
their vectors.
"""

import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from modsift.data.catalog.corpora import CORPORA
from modsift.features.settings import EncoderSettings
from modsift.models.policy.adapting import LoadedStart, StartManifest, adapt, background_vectors
from modsift.models.policy.learner import new_learner
from modsift.models.policy.settings import Policy
from rule_lists import Stored

TOPICS = {
    "personalfinance": "personal finance",
    "relationships": "relationships",
    "legaladvice": "legal questions",
    "soccerstreams": "soccer streams",
    "movies": "movies",
    "politics": "politics",
}
MOST, SHOTS = 60, 8


def measures(off_topic: np.ndarray, scores: np.ndarray, cut: float = 0.5) -> dict[str, float]:
    half = np.median(scores[off_topic])
    return {
        "AUROC": roc_auc_score(off_topic, scores),
        "Off topic, flagged": (scores[off_topic] >= cut).mean(),
        "On topic, flagged": (scores[~off_topic] >= cut).mean(),
        "On topic, flagged to catch half": (scores[~off_topic] >= half).mean(),
    }


def main() -> None:
    frame = pd.read_csv(io.BytesIO(CORPORA["jigsaw-rules"].read("train.csv"))).drop_duplicates("body")
    frame = (
        frame[frame["subreddit"].isin(TOPICS)].sample(frac=1, random_state=0).groupby("subreddit").head(MOST)
    )
    encoder, manifest = (
        Stored(EncoderSettings().name, Path(sys.argv[1])),
        StartManifest(encoder=EncoderSettings()),
    )
    start = LoadedStart(manifest, encoder, new_learner(manifest.learner, background_vectors(encoder)))
    texts, rows = frame["body"].tolist(), []
    encoder(texts)
    for subreddit, topic in TOPICS.items():
        off = (frame["subreddit"] != subreddit).to_numpy()
        shown = np.concatenate([np.flatnonzero(side)[:SHOTS] for side in (off, ~off)])
        rest = np.setdiff1d(np.arange(len(texts)), shown)
        rule, examples = f"Posts must be about {topic}.", {texts[row]: bool(off[row]) for row in shown}
        for name, given in {"No examples": {}, "Examples": examples}.items():
            policy = adapt("topic", rule, given, start, Policy(policy="")).classifier
            scores = policy.predict_proba([texts[row] for row in rest])[:, 1]
            rows.append({"Method": name, **measures(off[rest], scores)})
            if not given:
                rows.append({"Method": "No examples, inverted", **measures(off[rest], 1 - scores)})
    print(
        f"{len(texts)} comments", pd.DataFrame(rows).groupby("Method").mean().round(2).to_string(), sep="\n"
    )


if __name__ == "__main__":
    main()

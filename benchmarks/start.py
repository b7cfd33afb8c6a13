"""Corpora replayed as traffic through `modsift start`, with their labels as the moderator.

`start.py RESULTS.json PLOT.svg [SPLIT]` goes on from the runs that RESULTS.json has.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import requests
from sklearn.metrics import roc_auc_score

from modsift.data.rows import Row
from modsift.data.space import OK
from modsift.data.split import GATE, TEST, TRAIN
from samples import rows_of

CORPORA = ("olid", "told-br", "korean-hate", "sms-spam", "covid-constraint")
HARM, WRONG, DECISIONS, BATCH, MEASURED = 0.05, (0, 0.1), (100, 200, 300), 20, (700, 300)


class Point(NamedTuple):
    decisions: int
    model: str
    auroc: float
    to_people: float
    caught: float
    wrongly_removed: float
    """Of 1,000 comments."""


def by_kind(corpus: str, *splits: str) -> tuple[list[Row], list[Row]]:
    rows = rows_of(corpus, *splits)
    return [row for row in rows if row.labels == [OK]], [row for row in rows if row.labels != [OK]]


def traffic(corpus: str, random: Random, harm: float = HARM) -> Iterator[Row]:
    harmless, harmful = by_kind(corpus, TRAIN)
    while harmless and harmful:
        yield (harmful if random.random() < harm else harmless).pop()


class Site:
    """A community's site and its one moderator, who gets the share `wrong` of the decisions wrong."""

    def __init__(self, url: str, key: str, rows: Iterator[Row], wrong: float) -> None:
        self._url, self._session, self._rows, self._wrong = url, requests.Session(), rows, wrong
        self._session.headers["Authorization"] = f"Bearer {key}"
        self._harmful, self._random, self.decisions = dict[str, bool](), Random(1), 0

    def call(self, path: str, body: object = None) -> Any:
        reply = self._session.request("POST" if body else "GET", self._url + path, json=body, timeout=600)
        reply.raise_for_status()
        return reply.json()

    def _send(self) -> None:
        rows = list(islice(self._rows, BATCH))
        if not rows:
            raise SystemExit("The corpus has run out.")
        results = self.call("/v1/score", {"texts": [row.text for row in rows]})["results"]
        for row, result in zip(rows, results, strict=True):
            self._harmful[result["decision_id"]] = row.labels != [OK]

    def moderate(self, decisions: int) -> None:
        """Decide what waits, in the page's order, until so many decisions are made and learned from."""
        while self.decisions < decisions:
            waiting = self.call("/v1/review/items?limit=1")["items"]
            for id in (each["decision_id"] for each in waiting):
                removes = self._harmful[id] != (self._random.random() < self._wrong)
                self.call("/v1/review/decide", {"ids": [id], "action": "remove" if removes else "allow"})
                self.decisions += 1
            if not waiting:
                self._send()
        while not self._has_learned():
            time.sleep(1)

    def _has_learned(self) -> bool:
        learning = self.call("/v1/review/me")["learning"]
        if "failed" in learning["waiting_for"]:
            raise SystemExit(learning["last_attempt"])
        is_done = learning["decisions"] >= self.decisions or "once you have" in learning["waiting_for"]
        return is_done and self.call("/health")["model"].endswith(f"@{learning['version']}")

    def measure(self, harmless: list[Row], harmful: list[Row]) -> Point:
        """The rows are weighted to the traffic's share of harm."""
        reply = self.call("/v1/score", {"texts": [row.text for row in harmless + harmful], "trial": True})
        scores = [each["scores"] for each in reply["results"]]
        harm = [1 - each[OK] if OK in each else each["toxicity"] for each in scores]
        is_harmful = np.arange(len(scores)) >= len(harmless)
        weights = np.where(is_harmful, HARM / len(harmful), (1 - HARM) / len(harmless))
        actions = np.array([each["action"] for each in reply["results"]])
        return Point(
            self.decisions,
            reply["model"],
            roc_auc_score(is_harmful, harm),
            weights @ (actions == "review"),
            np.mean(actions[is_harmful] != "allow"),
            1000 * weights @ ((actions == "remove") & ~is_harmful),
        )


@contextmanager
def started() -> Iterator[tuple[str, str]]:
    """Yield a new server's URL and its first key."""
    with TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "modsift", "start", f"{scratch}/forum", "--port", "0"]
        variables = os.environ | {"PREFECT_HOME": f"{scratch}/prefect"}
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as server:
            try:
                links = (re.search(r"(http\S+)/review#key=(\w+)", line) for line in server.stdout or ())
                link = next(filter(None, links))
                yield link[1], link[2]
            finally:
                server.terminate()


def replay(corpus: str, wrong: float, split: str) -> list[Point]:
    kinds = by_kind(corpus, *((TEST, GATE) if split == TEST else (split,)))
    harmless, harmful = (rows[:most] for rows, most in zip(kinds, MEASURED, strict=True))
    with started() as (url, key):
        site = Site(url, key, traffic(corpus, Random(0)), wrong)
        points = [site.measure(harmless, harmful)]
        for decisions in DECISIONS:
            site.moderate(decisions)
            is_same = site.call("/health")["model"] == points[-1].model
            points.append(
                points[-1]._replace(decisions=decisions) if is_same else site.measure(harmless, harmful)
            )
    return points


def plot(runs: dict[tuple[str, float], list[Point]], path: str) -> None:
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": ""}
    figure, panels = plt.subplots(1, 3, figsize=(10, 3.6), layout="constrained")
    titles = {
        "auroc": "AUROC",
        "to_people": "Share held for people",
        "wrongly_removed": "Wrong removals in 1,000",
    }
    for axes, (field, title) in zip(panels, titles.items(), strict=True):
        for (corpus, wrong), points in runs.items():
            made, values = [each.decisions for each in points], [getattr(each, field) for each in points]
            style = f"C{CORPORA.index(corpus)}.{'--' if wrong else '-'}"
            axes.plot(made, values, style, label=None if wrong else corpus)
        axes.set(title=title, xlabel="Decisions made", xticks=[0, *DECISIONS])
    panels[2].set_ylim(-0.05, max(1, panels[2].get_ylim()[1]))
    panels[2].legend(title=f"Dashed: {WRONG[1]:.0%} decided wrongly")
    figure.savefig(path, metadata={"Date": None})


def main(results: str, path: str, split: str = TEST) -> None:
    file, runs = Path(results), {}
    stored = json.loads(file.read_text()) if file.exists() else {}
    print("| Corpus | Wrong | Live | AUROC | Gain | To people | Harm caught | Wrong removals |")
    print("|---|--:|---|--:|--:|--:|--:|--:|")
    for wrong, corpus in product(WRONG, CORPORA):
        key = f"{corpus} {wrong} {split}"
        if key not in stored:
            stored[key] = replay(corpus, wrong, split)
            file.write_text(json.dumps(stored))
        first, *_, last = runs[corpus, wrong] = [Point(*each) for each in stored[key]]
        cells = [corpus, f"{wrong:.0%}", "built-in" if last.model == first.model else "its own"]
        cells += [f"{first.auroc:.3f} → {last.auroc:.3f}", f"{last.auroc - first.auroc:+.3f}"]
        cells += [f"{first.to_people:.1%} → {last.to_people:.1%}", f"{first.caught:.0%} → {last.caught:.0%}"]
        print(f"| {' | '.join(cells)} | {last.wrongly_removed:.1f} |", flush=True)
    gains = [points[-1].auroc - points[0].auroc for points in runs.values()]
    print(f"\nThe mean gain is {np.mean(gains):+.3f}, and the least is {min(gains):+.3f}.")
    plot(runs, path)


if __name__ == "__main__":
    main(*sys.argv[1:])

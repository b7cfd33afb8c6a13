"""Policies that are lists of rules: `rule_lists.py FOLDER [development|test] [ENCODER]`.

A list has rules of the catalog's tasks, and six that no post breaks. Its posts are those tasks' own, of both
classes, so that a post's corpus does not give its label away. The folder keeps the posts and their vectors.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex
import torch
from numpy.typing import NDArray
from scipy import stats
from sklearn.metrics import roc_auc_score

from modsift.core.files import read_json, write_json
from modsift.features.settings import EncoderSettings
from modsift.models.policy import trial as baselines
from modsift.models.policy.adapting import LoadedStart, StartManifest, adapt, background_vectors
from modsift.models.policy.features import Embedder, Embeddings, stack
from modsift.models.policy.learner import centred, new_learner
from modsift.models.policy.meta_training import EncodedTask, cached, meta_train
from modsift.models.policy.sentences import all_sentences
from modsift.models.policy.settings import MetaInit, Policy
from modsift.models.policy.tasks import Post, TaskInfo, choose_posts, entry
from modsift.models.settings import Compute
from modsift.text.markup.reading import read_markup

TASKS = {
    "development": ["olid", "convabuse", "ethos", "edos", "sms-spam", "covid-constraint"],
    "test": ["advertising", "legal-advice", "youtube-spam", "clickbait", "ucc", "davidson"],
}
"""The settings were chosen on the first. Each half's start is meta-trained on the other's training posts."""
FORM: dict[str, dict[str, Callable[[str], object]]] = {
    "development": {
        "No questions. Ask them in the weekly help thread.": lambda text: "?" in text,
        "Keep it short. Long essays and walls of text are removed.": lambda text: len(text.split()) > 30,
    },
    "test": {
        "No low-effort posts. Write more than a few words.": lambda text: len(text.split()) < 8,
        "No shouting. Do not write in capitals.": regex.compile(r"\b\p{Lu}{3,}\b").search,
    },
}
"""Rules of form, whose breaches a program marks. That is far tidier than a moderator's judgement."""
UNBROKEN = [
    "Search before you post. Questions that were answered recently will be closed.",
    "Use a flair. Every post needs a flair, or it will be removed.",
    "No spoilers. Put plot details behind a spoiler tag for two weeks after release.",
    "No piracy. Do not share or ask for cracked software or illegal streams.",
    "Protect privacy. Never post anyone's address, phone number or real name.",
    "No memes or reaction images. They belong in the weekend thread.",
    "Stay on topic. Posts must be relevant to this community.",
    "One account each. Evading a ban gets all of your accounts banned.",
    "No politics. Take elections and parties somewhere else.",
]
"""These and the rules of form are model-written."""
ONE, ONE_OF_FORM = "One rule", "One rule of form"
LIST, WITH_FORM, REDDIT = "List", "List with a rule of form", "List on Reddit comments"
GAIN = "Gain in AUROC, with its 95% margin over the draws"
BEFORE = "The list as one text, vectors alone"
POSTS, SHOTS, DRAWS, SMALL = 120, 8, 18, "sentence-transformers/all-MiniLM-L6-v2"


class Stored(Embedder):
    """An embedder that keeps its vectors on disk."""

    def __init__(self, name: str, folder: Path) -> None:
        self.inner, self.folder = Embedder.named(EncoderSettings(name=name)), folder
        self.level, self.known = self.inner.level, dict[str, Embeddings]()

    def __call__(self, texts: Sequence[str]) -> Embeddings:
        if new := [text for text in texts if text not in self.known]:
            self.known.update(zip(new, cached(self.inner, self.folder, new), strict=True))
        return stack([self.known[text] for text in texts])


class Draw(NamedTuple):
    rules: list[str]
    examples: dict[str, int]
    """The rule that each text breaks, or -1."""
    texts: list[str]
    broken: NDArray[np.intp]


def task_posts(folder: Path, name: str) -> list[Post]:
    if not (path := folder / f"{name}.json").is_file():
        write_json(path, choose_posts(name, entry(name).rows(), entry(name).label, POSTS))
    posts = [Post(*each) for each in read_json(path)]
    texts = read_markup([post.text for post in posts]).whole
    return [post._replace(text=text) for post, text in zip(posts, texts, strict=True)]


def starts(folder: Path, part: str, name: str) -> dict[str, LoadedStart]:
    encoder, settings = Stored(name, folder / "vectors"), MetaInit(encoder=EncoderSettings(name=name))
    background, tasks = background_vectors(encoder), []
    for task in (each for other in TASKS if other != part for each in TASKS[other]):
        group, policies = entry(task).group, entry(task).policies
        about = TaskInfo(
            name=task, group=group, language="en", source=entry(task).corpus, terms="", policies=policies
        )
        posts = [post for post in task_posts(folder, task) if not post.test]
        tasks.append(EncodedTask.of(about, posts, encoder.inner, encoder.folder).centred(background))
    learners = {
        "no start": new_learner(settings.learner, background),
        "start": meta_train(settings, tasks, background, Compute(accelerator="cpu"))[0],
    }
    manifest = StartManifest(encoder=settings.encoder)
    return {key: LoadedStart(manifest, encoder, learner) for key, learner in learners.items()}


def draws(folder: Path, part: str, kind: str) -> Iterator[Draw]:
    """Examples are training posts. The others of those are scored in development, and else the test posts."""
    names, random = TASKS[part], np.random.default_rng(0)
    posts = {name: task_posts(folder, name) for name in names}
    for number in range(DRAWS):
        count = random.integers(2, 5) if kind == LIST else 2
        chosen = {ONE: [names[number % len(names)]], REDDIT: ["advertising", "legal-advice"]}.get(
            kind, random.permutation(names)[:count].tolist()
        )
        rules = [entry(name).policies[number // len(names) % 3] for name in chosen]
        mixed = [(post, k if post.breaks else -1) for k, name in enumerate(chosen) for post in posts[name]]
        if kind == ONE_OF_FORM:
            rules, mixed = [], [(post, -1) for post, _ in mixed]
        if kind in (ONE_OF_FORM, WITH_FORM):
            rule, breaks = list(FORM[part].items())[(number + number // len(names)) % 2]
            mixed = [(post, len(rules) if k < 0 and breaks(post.text) else k) for post, k in mixed]
            rules.append(rule)
        if len(rules) > 1:
            rules += random.permutation(UNBROKEN)[:6].tolist()
        # A post that two tasks share breaks the list if it breaks either's rule.
        broken = {post.text: k for post, k in sorted(mixed, key=lambda each: each[1])}
        pool = list(dict.fromkeys(post.text for post, _ in mixed if not post.test))
        pool = [pool[row] for row in random.permutation(len(pool))]
        examples = {
            text: broken[text]
            for side in (True, False)
            for text in [each for each in pool if (broken[each] >= 0) == side][:SHOTS]
        }
        scored = dict.fromkeys(post.text for post, _ in mixed if post.test == (part == "test"))
        texts = [text for text in scored if text not in examples]
        yield Draw(rules, examples, texts, np.array([broken[text] for text in texts]))


def results(draw: Draw, start: LoadedStart) -> Iterator[tuple[str, NDArray[np.floating], list[bool]]]:
    """Yield each method, its scores, and whether it names the right rule for each post."""
    labels = {text: k >= 0 for text, k in draw.examples.items()}
    listed = "\n".join(f"{k + 1}. {rule}" for k, rule in enumerate(draw.rules))
    old = start._replace(reads_surface=False)
    named = {text: [k] for text, k in draw.examples.items() if k >= 0}
    methods = {
        BEFORE: (" ".join(draw.rules), labels, old, None),
        "Rule by rule, vectors alone": (listed, labels, old, None),
        "Rule by rule": (listed, labels, start, None),
        "Rule by rule, examples name their rule": (listed, labels, start, named),
        "No examples, the list as one text": (" ".join(draw.rules), {}, start, None),
        "No examples, rule by rule": (listed, {}, start, None),
    }
    if len(draw.rules) == 1:
        methods = {name: methods[name] for name in (BEFORE, "Rule by rule")}
    owners = {each: k for k, rule in enumerate(draw.rules) for each in all_sentences(rule)}
    for method, (text, examples, origin, broken) in methods.items():
        model = adapt("rules", text, examples, origin, Policy(policy=""), broken).classifier
        scores, names = zip(*model.match(draw.texts), strict=True)
        places = {rule.name: k for k, rule in enumerate(model.heads[0].rule.listed)} or owners
        yield (
            method,
            np.array(scores),
            [places[name] == k for name, k in zip(names, draw.broken, strict=True)],
        )
    support, query = (
        centred(torch.from_numpy(start.embedder(each)), start.learner.background)
        for each in (list(labels), draw.texts)
    )
    logits = baselines.logistic(0, support, torch.tensor(list(labels.values())), query)
    yield "Logistic regression", logits.sigmoid().numpy(), []


def table(folder: Path, part: str, start: LoadedStart) -> None:
    kinds = [ONE, ONE_OF_FORM, LIST, WITH_FORM, *[REDDIT] * (part == "test")]
    cells = defaultdict[str, dict[str, str]](dict)
    for kind in kinds:
        found = defaultdict[str, list[tuple[float, float, float]]](list)
        for draw in draws(folder, part, kind):
            y_true = draw.broken >= 0
            for method, scores, right in results(draw, start):
                accuracy = np.mean(
                    [np.mean((scores >= 0.5)[y_true == side] == side) for side in (True, False)]
                )
                named = np.array(right)[y_true].mean() if right and len(draw.rules) > 1 else np.nan
                found[method].append((roc_auc_score(y_true, scores), float(accuracy), named))
        gains = np.array(found["Rule by rule"])[:, 0] - np.array(found[BEFORE])[:, 0]
        margin = stats.t.ppf(0.975, DRAWS - 1) * stats.sem(gains)
        cells[GAIN][kind] = f"{gains.mean():+.3f} ±{margin:.3f}"
        for method, rows in found.items():
            auroc, accuracy, named = np.mean(rows, axis=0)
            cells[method][kind] = f"{auroc:.3f} / {accuracy:.2f}" + f" / {named:.0%}" * (not np.isnan(named))
    print(f"| Method | {' | '.join(kinds)} |\n|{'---|' * (len(kinds) + 1)}")
    for method, row in sorted(cells.items(), key=lambda each: each[0] == GAIN):
        print(f"| {method} | {' | '.join(row.get(kind, '') for kind in kinds)} |", flush=True)


def main(folder: str, part: str = "development", encoder: str = SMALL) -> None:
    Path(folder).mkdir(exist_ok=True)
    for name, start in starts(Path(folder), part, encoder).items():
        print(f"\n{encoder}, {name}: AUROC / balanced accuracy / breaches whose rule is named\n")
        table(Path(folder), part, start)


if __name__ == "__main__":
    main(*sys.argv[1:])

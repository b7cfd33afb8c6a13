import csv
import re
from dataclasses import replace
from functools import cache
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from modsift.api import fitting
from modsift.api.calibrating import calibrated
from modsift.bundle.settings import DecisionSettings
from modsift.data.space import LabelSpace
from modsift.data.split import TRAIN, SplitShares, assign, text_key
from modsift.features.graph import TextGraph
from modsift.features.settings import EmbedSettings, GraphSettings
from modsift.features.vectors import Vectors
from modsift.models.families import family_settings
from modsift.models.protocol import Labelled, TrainingData
from modsift.models.settings import Compute
from modsift.text.settings import TextSettings
from modsift.text.tokeniser import Tokeniser
from modsift.workspace.params import load_params
from modsift.workspace.plan import plan

ROOT = Path(__file__).parents[1]
SAMPLE = ROOT / "data/sample/comments.csv"
STORED_REGISTRY = ROOT / "tests/stored/format-1/registry"

SPACES = {
    "binary": LabelSpace(task="binary", labels=["ok", "flagged"]),
    "multiclass": LabelSpace(task="multiclass", labels=["ok", "rude", "spam"]),
    "multilabel": LabelSpace(task="multilabel", labels=["rude", "spam"]),
}
_FILLER = [
    "the",
    "a",
    "post",
    "game",
    "bus",
    "soup",
    "photo",
    "today",
    "again",
    "really",
    "this",
    "that",
    "very",
    "new",
    "old",
    "long",
]
_RUDE, _SPAM = ["idiot", "fool", "clown"], ["discount", "coupon", "subscribe"]


def read_csv(path, **options):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, **options))


def write_rows(path, rows):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def toy(task, rows, seed):
    """Return texts, and targets that a few marker words decide."""
    random = np.random.default_rng(seed)
    rude, spam = random.random((2, rows)) < 0.3
    spam &= {"binary": False, "multiclass": ~rude, "multilabel": True}[task]
    texts = []
    for is_rude, is_spam in zip(rude, spam, strict=True):
        words = [*random.choice(_FILLER, random.integers(2, 7))]
        words += [*random.choice(_RUDE, 2 * is_rude), *random.choice(_SPAM, 2 * is_spam)]
        texts.append(" ".join(random.permutation(words)))
    columns = {"binary": [~rude, rude], "multiclass": [~rude & ~spam, rude, spam], "multilabel": [rude, spam]}
    return texts, np.column_stack(columns[task])


def export(rows, insults, seed=0):
    """Return rows of text and label. Each text is unique, and holds the word 'zebra' to be traced by."""
    random = np.random.default_rng(seed)
    result = []
    for number in range(rows):
        rude = random.random() < 0.4
        words = [*random.choice(_FILLER, 5), *random.choice(insults, int(rude))]
        result.append(
            [f"zebra {' '.join(random.permutation(words))} {seed}x{number}", "rude" if rude else "ok"]
        )
    return result


OLD_EXPORT, NEW_EXPORT = export(600, _RUDE), export(600, ["dolt", "twit"], seed=1)
PROBE = ["you fool", "you twit"]
FIRST, SECOND = ["flagged", "ok"], ["flagged", "flagged"]
"""What a model of the old export says of the probe, and one of both exports."""
ADD_OPTIONS = ["--text", "text", "--label", "label", "--positive", "rude", "--models", "linear"]


def as_csv(rows):
    return "".join(f"{text},{label}\n" for text, label in [("text", "label"), *rows]).encode()


HOSTILE = [
    "<script>window.owned = 1</script>",
    '"><img src=x onerror="window.owned = 1">',
    "</details></section><!-- {{ 7 * 7 }}",
]
HOSTILE_LABEL = "<b>'rude\"</script>"


def report_rows():
    """Return rows of text, label and split. The only wrong labels are on the last test rows."""
    splits = ["train"] * 3 + ["validation", "test"]
    rows = [
        [text, HOSTILE_LABEL if label == "rude" else label, splits[n % 5]]
        for n, (text, label) in enumerate(OLD_EXPORT)
    ]
    rows += [[f"you fool {text}", "ok", "test"] for text in [*HOSTILE, "and women"]]
    return [["text", "label", "split"], *rows, ["a new photo of women", "ok", "test"]]


def build(cli, name="d"):
    """Run a dataset's stages in this process."""
    params = load_params()
    runs, planned = params.runs_of(name), plan(params)
    stages = ["ingest", "validate", "preprocess"]
    for stage in (
        stages + ["embed"] * (name in planned["vectors"]) + ["build_graph"] * (name in planned["graphs"])
    ):
        cli("stage", stage, name)
    for key in sorted(runs, key=lambda key: (runs[key].tier == "cascades", runs[key].tier)):
        for stage in ("train", "calibrate", "evaluate"):
            cli("stage", stage, key)
    return cli("stage", "report", name)


def effective(params):
    """Return every setting with the defaults filled in, and without the keys of the stages."""
    values = params.model_dump(exclude={"version", "checks"})
    for name, dataset in values["datasets"].items():
        dataset["models"] = [(run.model, run.family, run.settings) for run in params.runs_of(name).values()]
    checks = params.check_runs.values()
    return values | {
        "checks": {(each.name, each.bundle): (each.entry.ingest, each.entry.flagged) for each in checks}
    }


def shuffle_training_labels(rows):
    training = [assign(text_key(text), None, SplitShares()) == TRAIN for text, _ in rows]
    labels = iter(np.random.default_rng(0).permutation([label for _, label in compress(rows, training)]))
    return [
        [text, next(labels) if moved else label] for (text, label), moved in zip(rows, training, strict=True)
    ]


def toy_data(task="binary"):
    return _toy_data(task)


@cache
def _toy_data(task):
    tokeniser = Tokeniser.fit(TextSettings(), "en", toy(task, 600, 0)[0])
    train, validation, unlabelled = (
        Labelled(tokeniser.docs(texts), targets, texts=texts)
        for texts, targets in (toy(task, 600, 0), toy(task, 120, 1), toy(task, 50, 2))
    )
    docs = [*train.docs, *unlabelled.docs]
    vectors = Vectors.train(docs, EmbedSettings(dimensions=8))
    graph = TextGraph.build(docs, GraphSettings(), vectors)
    return TrainingData(
        SPACES[task],
        tokeniser,
        train,
        validation,
        unlabelled.docs,
        lambda: vectors,
        lambda: graph,
        Compute(accelerator="cpu"),
        unlabelled_texts=unlabelled.texts,
    )


QUICK = {
    "lstm": {"hidden": 8, "dense": 8, "epochs": 8, "learning_rate": 0.02},
    "gcn": {"hidden": 8, "epochs": 80},
    "hgat": {"hidden": 8, "topics": 3, "epochs": 60, "learning_rate": 0.05},
    "cnn-gru": {"filters": 16, "hidden": 8, "epochs": 8, "learning_rate": 0.02, "embedding_dropout": 0.2},
    "transformer": {"learning_rate": 0.01},
    "compact": {"learning_rate": 0.01, "layers": None, "frozen_layers": 0},
    "frozen": {"prior": None},
    "frozen-mlp": {"hidden": 32, "learning_rate": 0.01, "weight_decay": 0.1},
    "static": {"dimensions": 8, "hidden": 16, "learning_rate": 0.02},
    "fast": {"epochs": 3, "learning_rate": 0.02},
}
_SCRATCH = TemporaryDirectory()


@cache
def small_encoder():
    return str(tiny_encoder(Path(_SCRATCH.name, "encoder"), width=48))


@cache
def unigram_encoder():
    """Return the small encoder with a tokeniser like XLM-R's, which has capitals and a second script."""
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import BertModel, PreTrainedTokenizerFast

    words = [*_FILLER, *_RUDE, *_SPAM, "Game", "Lisbon", "ভালো"]
    pieces = [(each, 0.0) for each in ("<s>", "<pad>", "</s>", "<unk>")]
    pieces += [(f"▁{word}", -5 - rank / 10) for rank, word in enumerate(words)]
    pieces += [(char, -12.0) for char in "▁abcdefghijklmnopqrstuvwxyz.,!?ভ"]
    tokeniser = Tokenizer(models.Unigram(pieces, unk_id=3))
    tokeniser.normalizer, tokeniser.pre_tokenizer = normalizers.NFKC(), pre_tokenizers.Metaspace()
    tokeniser.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    folder, network = Path(_SCRATCH.name, "unigram"), BertModel.from_pretrained(small_encoder())
    PreTrainedTokenizerFast(tokenizer_object=tokeniser, unk_token="<unk>").save_pretrained(folder)
    network.resize_token_embeddings(len(pieces))
    network.save_pretrained(folder)
    return str(folder)


def fit(family, data=None, decisions=None, **settings):
    data = data or toy_data()
    if family == "compact":
        settings = {"encoder": unigram_encoder()} | settings
    if family in ("transformer", "frozen", "frozen-mlp", "static"):
        settings = {"encoder": small_encoder()} | settings
    if family == "transfer" and "source" not in settings:
        trained("linear", data.space.task).save(source := Path(_SCRATCH.name, f"linear-{data.space.task}"))
        settings = {"source": str(source)} | settings
    if family == "ensemble" and not data.others:
        is_toy = data is toy_data(data.space.task)
        members = {
            each: trained(each, data.space.task) if is_toy else fit(each, data) for each in ("linear", "gcn")
        }
        data = replace(data, others=members)
    if family in ("fast", "static") and not data.others:
        data = replace(data, others={"linear": trained("linear", data.space.task)})
    if family == "cascade" and not data.others:
        data = replace(
            data, others={each: trained(each, data.space.task) for each in ("fast", "transformer")}
        )
    chosen, decisions = (
        family_settings(family, QUICK.get(family, {}) | settings, "test"),
        decisions or DecisionSettings(),
    )
    return calibrated(fitting.fit(family, chosen, data, decisions.harmless), decisions)


@cache
def _trained(family, task):
    return fit(family, toy_data(task))


def trained(family, task="binary"):
    return _trained(family, task)


@cache
def removing(family, task="binary"):
    """The toy's held-out rows are too few to prove a removal, so its threshold is set by hand."""
    model = trained(family, task)
    removal = [max(0.8, each) for each in model.rule.band.review]
    band = model.rule.band.model_copy(update={"remove": removal, "sure": removal})
    return model.with_rule(replace(model.rule, band=band, proof=None))


def at_three_percent(harmful):
    """Return the weights with which actions are counted when no prevalence is stated."""
    return np.where(harmful, 0.03 / harmful.sum(), 0.97 / (~harmful).sum())


def macro_f1(truth, chosen):
    """For two boolean columns. In a loop, scikit-learn's checks of its input take most of the time."""
    return np.mean([2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in ((truth, chosen), (~truth, ~chosen))])


def toy_accuracy(model):
    texts, targets = toy(model.manifest.space.task, 200, 3)
    return (model.decide(model.predict_proba(texts)) == targets).all(axis=1).mean()


RULES = {
    "insults": ("No insults. Never say idiot, fool or clown.", _RUDE),
    "offers": ("Be brief.\n\nNo discount or coupon offers. Do not ask people to subscribe.", _SPAM),
    "pets": ("No cat, dog or hamster.", ["cat", "dog", "hamster"]),
}


def rule_posts(rule, rows, seed):
    """Return rows of text and label. Some posts that keep the rule break another."""
    random, words = np.random.default_rng(seed), [words for _, words in RULES.values()]
    found = []
    for number in range(rows):
        marks = (
            RULES[rule][1]
            if number % 2
            else [*_FILLER, *(w for each in words for w in each if w not in RULES[rule][1])]
        )
        found.append(
            [
                " ".join(random.permutation([*random.choice(_FILLER, 4), *random.choice(marks, 2)])),
                ["ok", "flagged"][number % 2],
            ]
        )
    return found


def tiny_encoder(folder, seed=0, width=192):
    """Write a real BERT with random weights, to which texts are alike if they share words."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    from modsift.models.policy.learner import background_comments

    words = [*_FILLER, *(word for _, each in RULES.values() for word in each)]
    words += re.findall(
        "[a-z]+", " ".join([*background_comments(), *(text for text, _ in RULES.values())]).lower()
    )
    tokens = list(dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]))
    BertTokenizer({token: k for k, token in enumerate(tokens)}, model_max_length=128).save_pretrained(folder)
    torch.manual_seed(seed)
    sizes = {"hidden_size": width, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    network = BertModel(BertConfig(vocab_size=len(tokens), max_position_embeddings=128, **sizes))
    with torch.no_grad():
        network.embeddings.word_embeddings.weight[5:] *= 20
        network.embeddings.word_embeddings.weight[1] = 0
    network.save_pretrained(folder)
    return folder

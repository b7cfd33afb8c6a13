"""From a start, which is a learner that has not met the policy, to the head of one policy."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.stats import binomtest
from torch import Tensor, nn
from torch.onnx import register_custom_op_symbolic  # type: ignore[attr-defined]

from modsift.core.errors import ModsiftError
from modsift.core.files import write_json
from modsift.core.onnx import OnnxNetwork
from modsift.core.settings import Settings
from modsift.data.space import FLAGGED, OK, LabelSpace
from modsift.data.split import text_key
from modsift.features.settings import EncoderSettings
from modsift.models.folds import assign_folds, held_out
from modsift.models.policy.adapted import Accuracy, Adapted, PolicyRecord, data_hash
from modsift.models.policy.features import Dense, Embedder, fit_idf, surface
from modsift.models.policy.learner import (
    Examples,
    Learner,
    State,
    background_comments,
    centred,
    joined,
    new_learner,
    output_half,
    pooled,
    restored,
)
from modsift.models.policy.model import Classifier, Head, flattened
from modsift.models.policy.rule_list import Wording
from modsift.models.policy.settings import LearnerSettings, Policy, Rule
from modsift.models.protocol import load_arrays, save_arrays
from modsift.text.markup.reading import read_markup

START_FILE, FORMAT_VERSION = "start.json", 2
_FOLDS = 10
_PROBES = ["", "Thanks!", " Is it 12 °C in São Paulo?\n", "A long post. " * 20]
"""The texts on which a head is compared with its source in torch."""

# ONNX has this operator, and the tracer does not know it.
register_custom_op_symbolic("aten::asinh", lambda graph, values: graph.op("Asinh", values), 9)


def background_vectors(embedder: Embedder) -> Tensor:
    embeddings = torch.from_numpy(embedder(background_comments()))
    return embeddings.sum(dim=1) / embeddings.any(dim=2).sum(dim=1, keepdim=True)


class StartManifest(Settings):
    """The content of start.json."""

    format_version: int = FORMAT_VERSION
    name: str | None = None
    """The start's name, or None if it was not meta-trained."""
    encoder: EncoderSettings
    learner: LearnerSettings = LearnerSettings()
    tasks: list[str] = []
    terms: list[str] = []
    """The credits and licences of the tasks' data."""

    def describe(self) -> str:
        if not self.name:
            return f"the policy's own vectors from {self.encoder.name}, with no meta-training"
        return (
            f"the start '{self.name}': {self.learner.network} on {self.encoder.name}, "
            f"meta-trained on {len(self.tasks)} tasks"
        )


def save_start(folder: Path, manifest: StartManifest, learner: Learner) -> None:
    write_json(folder / START_FILE, manifest.model_dump())
    save_arrays(folder, {name: value.numpy() for name, value in learner.state_dict().items()})


class LoadedStart(NamedTuple):
    """A start with its encoder, ready to adapt."""

    manifest: StartManifest
    embedder: Embedder
    learner: Learner
    reads_surface: bool = True
    """Whether its policies may learn from spelling and form. Only the ridge learner can."""

    @classmethod
    def untrained(cls, settings: EncoderSettings) -> Self:
        manifest, embedder = StartManifest(encoder=settings), Embedder.named(settings)
        return cls(manifest, embedder, new_learner(manifest.learner, background_vectors(embedder)))

    @classmethod
    def load(cls, folder: Path, manifest: StartManifest) -> Self:
        embedder, learner = Embedder.named(manifest.encoder), restored(manifest.learner, load_arrays(folder))
        now = background_vectors(embedder)
        if now.shape != learner.background.shape or not torch.allclose(now, learner.background, atol=1e-2):
            raise ModsiftError(
                f"{manifest.encoder.name} has changed since the start '{manifest.name}' was trained on it. "
                f"Run: dvc repro --force --downstream encode@{manifest.name}"
            )
        return cls(manifest, embedder, learner)

    def embedded(self, texts: list[str]) -> Tensor:
        embeddings = torch.from_numpy(self.embedder(texts or [""]))
        return centred(embeddings, self.learner.background)[: len(texts)]


@dataclass(frozen=True)
class Adaptation:
    """A learner with one policy, in torch."""

    rule: Rule
    idf: Dense | None
    learner: Learner
    policy: Tensor
    """The embeddings of its sentences."""
    state: State

    @property
    def rules(self) -> Sequence[Tensor]:
        """The sentences of each rule. A policy that is no list has one rule."""
        return self.policy.split([len(each.sentences) for each in self.rule.listed] or [len(self.policy)])

    def outputs(self, posts: Tensor, surfaces: Tensor) -> Tensor:
        """Return what `Head.outputs` is to."""
        posts = centred(posts, self.learner.background)
        likeness = pooled(output_half(posts)) @ pooled(output_half(self.policy)).T
        return torch.cat([self.learner.score_rules(self.state, self.rules, posts, surfaces), likeness], dim=1)

    @torch.no_grad()
    def as_head(self, embedder: Embedder) -> Head:
        posts, surfaces = embedder(_PROBES), surface(_PROBES, self.idf)
        example = torch.from_numpy(flattened(posts[0], surfaces[0], embedder.level))
        one_post = _OnePost(self, len(example) - surfaces.shape[1])
        with torch.enable_grad():  # without it, attention takes a fused kernel that ONNX lacks
            network = OnnxNetwork.traced(one_post, {"post": (example, ())}, output="outputs")
        head = Head(self.rule, self.idf, network, embedder.level)
        own = self.outputs(torch.from_numpy(posts), torch.from_numpy(surfaces))
        if not np.allclose(head.outputs(posts, surfaces), own.numpy(), rtol=1e-3, atol=1e-4):
            raise ModsiftError(
                f"The policy {self.rule.name} cannot be converted to ONNX: its scores would change. "
                "Choose another start."
            )
        return head


class _OnePost(nn.Module):
    def __init__(self, adaptation: Adaptation, size: int) -> None:
        """The input has `size` values of the post's vectors, and then those of its spelling and form."""
        super().__init__()
        self.learner = deepcopy(adaptation.learner)  # the tracer takes only the weights of submodules
        state = self.learner.absorb(adaptation.state)
        self.adaptation, self.size = replace(adaptation, learner=self.learner, state=state), size

    def forward(self, post: Tensor) -> Tensor:
        vectors = post[: self.size].reshape(1, -1, self.learner.background.shape[1])
        return self.adaptation.outputs(vectors, post[None, self.size :])


def _examples(task: Adaptation, start: LoadedStart, texts: list[str], labels: Iterable[bool]) -> Examples:
    y_true = torch.tensor(list(labels), dtype=torch.float32)
    plain = Examples.plain(start.embedded(texts), y_true, len(task.rules))
    return plain._replace(surface=torch.from_numpy(surface(texts, task.idf)))


def _fit(task: Adaptation, examples: Examples, background: Examples) -> State:
    """Adapt. Examples that all break the policy show no boundary, so background comments are added."""
    if len(examples.labels) and examples.labels.all():
        posts, *others = zip(examples, background, strict=True)
        examples = Examples(joined(posts), *map(torch.cat, others))
    return task.learner.adapt_rules(task.rules, examples)


def _held_out_chances(task: Adaptation, examples: Examples, background: Examples, texts: list[str]) -> Tensor:
    """Score each example by a model that adapted without it and its near-copies."""
    folds = assign_folds(examples.labels.numpy()[:, None] > 0, _FOLDS, keys=map(text_key, texts))
    chances = torch.zeros(len(texts))
    for rows in map(torch.from_numpy, held_out(folds)):
        state, held = _fit(task, examples.where(~rows), background), examples.where(rows)
        logits = task.learner.score_rules(state, task.rules, held.posts, held.surface)
        chances[rows] = logits.amax(dim=1).sigmoid()
    return chances


def _accuracies(flagged: Tensor, labels: Tensor) -> dict[str, Accuracy]:
    found = dict[str, Accuracy]()
    for name, is_right in ((FLAGGED, flagged[labels > 0]), (OK, ~flagged[labels == 0])):
        count, right = len(is_right), int(is_right.sum())
        if count:
            interval = binomtest(right, count).proportion_ci(method="wilson")
            found[name] = {"examples": count, "right": right, "interval": np.round(interval, 3).tolist()}
    return found


@torch.no_grad()
def adapt(
    name: str,
    wording: str | Wording,
    examples: dict[str, bool],
    start: LoadedStart,
    settings: Policy,
    broken: Mapping[str, list[int]] | None = None,
) -> Adapted:
    """`examples` says of each post whether it breaks the policy, and `broken` which rules of its list."""
    manifest = start.manifest
    text, sentences, listed = Wording.of(wording) if isinstance(wording, str) else wording
    rule = Rule(name=name, sentences=sentences, learner=manifest.learner, listed=listed)
    # Scoring sees a post without its markup, so the examples lose theirs too.
    texts, usual = read_markup(list(examples)).whole, background_comments()
    # Against background comments alone, spelling and form would tell only whose posts these are.
    has_both = len(set(examples.values())) > 1
    reads_surface = has_both and start.reads_surface and manifest.learner.network == "ridge"
    idf = fit_idf(texts + usual) if reads_surface else None
    task = Adaptation(rule, idf, start.learner, start.embedded(sentences), {})

    given = _examples(task, start, texts, examples.values())
    for row, post in zip(given.broken, examples, strict=True):
        row[(broken or {}).get(post, [])] = 1
    background = _examples(task, start, usual, [False] * len(usual))
    head = replace(task, state=_fit(task, given, background)).as_head(start.embedder)

    flagged = _held_out_chances(task, given, background, texts) >= settings.threshold
    record: PolicyRecord = {
        "start": manifest.describe(),
        "terms": manifest.terms,
        "cross_validation": _accuracies(flagged, given.labels),
    }
    classifier = Classifier(LabelSpace(task="binary", labels=[OK, FLAGGED]), start.embedder, [head])
    digest = data_hash([text, examples, broken] if broken else [text, examples])
    thresholds = {FLAGGED: settings.threshold}
    return Adapted(classifier, thresholds, settings.language, digest, len(examples), {name: record})

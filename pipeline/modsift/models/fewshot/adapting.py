"""The adaptation of a start to one policy and its examples."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.stats import binomtest
from torch import Tensor

from modsift.core.errors import ModsiftError
from modsift.data.space import FLAGGED, OK, LabelSpace
from modsift.models.fewshot.card import Accuracy, PolicyRecord
from modsift.models.fewshot.learner import Examples, State, background_comments, centred, joined
from modsift.models.fewshot.model import Classifier, Head
from modsift.models.fewshot.rule_list import listed_rules
from modsift.models.fewshot.sentences import policy_sentences
from modsift.models.fewshot.settings import Policy, Rule, Settings
from modsift.models.fewshot.start import LoadedStart
from modsift.models.fewshot.surface import fit_idf
from modsift.text.markup.reading import read_markup

_FOLDS = 10


def _fit(head: Head, examples: Examples, background: Examples) -> State:
    """Adapt. Examples that all break the policy show no boundary, so background comments are added."""
    if len(examples.labels) and examples.labels.all():
        posts, *others = zip(examples, background, strict=True)
        examples = Examples(joined(posts), *map(torch.cat, others))
    return head.learner.adapt_rules(head.rules, examples)


class Adapted(NamedTuple):
    """One or more policies, ready to be made a bundle."""

    classifier: Classifier
    thresholds: dict[str, float]
    language: str
    data_sha256: str
    labels_read: int
    records: dict[str, PolicyRecord]

    @property
    def settings(self) -> Settings:
        rules = [head.rule for head in self.classifier.heads]
        return Settings(level=self.classifier.encoder.level, rules=rules)


def _cross_validate(
    head: Head, examples: Examples, background: Examples, threshold: float
) -> dict[str, Accuracy]:
    """Judge each example by a model that adapted without it. Return the accuracy on each class."""
    labels = examples.labels
    folds, right = labels.argsort(stable=True).argsort() % _FOLDS, torch.zeros(len(labels), dtype=torch.bool)
    for out in (folds == fold for fold in folds.unique()):
        state, held = _fit(head, examples.where(~out), background), examples.where(out)
        logits = head.learner.score_rules(state, head.rules, held.posts, held.surface).amax(dim=1)
        right[out] = (logits.sigmoid() >= threshold) == held.labels
    found = dict[str, Accuracy]()
    for name, rows in ((FLAGGED, labels > 0), (OK, labels == 0)):
        if count := int(rows.sum()):
            interval = binomtest(correct := int(right[rows].sum()), count).proportion_ci(method="wilson")
            found[name] = {"examples": count, "right": correct, "interval": np.round(interval, 3).tolist()}
    return found


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _embedded(start: LoadedStart, texts: list[str]) -> Tensor:
    return centred(torch.from_numpy(start.encoder(texts or [""])), start.learner.background)[: len(texts)]


def _examples(head: Head, start: LoadedStart, texts: list[str], labels: Iterable[bool]) -> Examples:
    y_true = torch.tensor(list(labels), dtype=torch.float32)
    plain = Examples.plain(_embedded(start, texts), y_true, len(head.rules))
    return plain._replace(surface=head.surface(texts))


@torch.no_grad()
def adapt(
    name: str,
    text: str,
    examples: dict[str, bool],
    start: LoadedStart,
    settings: Policy,
    broken: Mapping[str, list[int]] | None = None,
) -> Adapted:
    """`examples` says of each post whether it breaks the policy, and `broken` which rules of its list."""
    manifest, encoder, learner = start
    listed = listed_rules(text)
    sentences = [each for rule in listed for each in rule.sentences] or policy_sentences(text)
    rule = Rule(name=name, sentences=sentences, learner=manifest.learner, listed=listed)
    # Scoring sees a post without its markup, so the examples lose theirs too.
    texts, usual = read_markup(list(examples)).whole, background_comments()
    # Against background comments alone, spelling and form would tell only whose posts these are.
    idf = fit_idf(texts + usual) if manifest.reads_surface and len(set(examples.values())) > 1 else None
    head = Head(rule, learner, _embedded(start, sentences), {}, idf)
    given = _examples(head, start, texts, examples.values())
    for row, post in zip(given.broken, examples, strict=True):
        row[(broken or {}).get(post, [])] = 1
    background = _examples(head, start, usual, [False] * len(usual))
    head = head._replace(state=_fit(head, given, background))
    record: PolicyRecord = {
        "start": manifest.describe(),
        "terms": manifest.terms,
        "cross_validation": _cross_validate(head, given, background, settings.threshold),
    }
    classifier = Classifier(LabelSpace(task="binary", labels=[OK, FLAGGED]), encoder, [head])
    thresholds, digest = {FLAGGED: settings.threshold}, _hash([text, examples, *([broken] if broken else [])])
    return Adapted(classifier, thresholds, settings.language, digest, len(examples), {name: record})


def combine(parts: Sequence[Adapted]) -> Adapted:
    """Return one multi-label classifier with a label for each policy."""
    heads = [head for part in parts for head in part.classifier.heads]
    if not 1 < len(names := [head.rule.name for head in heads]) == len(set(names)):
        raise ModsiftError("Name two or more different policies, and no other model.")
    encoder = parts[0].classifier.encoder
    if other := next((part.classifier for part in parts if part.classifier.encoder is not encoder), None):
        raise ModsiftError(
            f"{names[0]} and {other.heads[0].rule.name} have different encoders. Give them the same."
        )
    return Adapted(
        Classifier(LabelSpace(task="multilabel", labels=names), encoder, heads),
        dict(
            zip(names, (threshold for part in parts for threshold in part.thresholds.values()), strict=True)
        ),
        ",".join(dict.fromkeys(code for part in parts for code in part.language.split(","))),
        _hash([part.data_sha256 for part in parts]),
        sum(part.labels_read for part in parts),
        {name: record for part in parts for name, record in part.records.items()},
    )

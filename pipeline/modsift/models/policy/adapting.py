"""The adaptation of a start to one policy and its examples."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import torch
from scipy.stats import binomtest
from torch import Tensor

from modsift.data.space import FLAGGED, OK, LabelSpace
from modsift.models.policy.adapted import Accuracy, Adapted, PolicyRecord, data_hash
from modsift.models.policy.learner import Examples, State, background_comments, centred, joined
from modsift.models.policy.model import Classifier
from modsift.models.policy.rule_list import listed_rules
from modsift.models.policy.sentences import policy_sentences
from modsift.models.policy.settings import Policy, Rule
from modsift.models.policy.start import LoadedStart
from modsift.models.policy.surface import fit_idf
from modsift.models.policy.torch_head import TorchHead
from modsift.text.markup.reading import read_markup

_FOLDS = 10


def _fit(head: TorchHead, examples: Examples, background: Examples) -> State:
    """Adapt. Examples that all break the policy show no boundary, so background comments are added."""
    if len(examples.labels) and examples.labels.all():
        posts, *others = zip(examples, background, strict=True)
        examples = Examples(joined(posts), *map(torch.cat, others))
    return head.learner.adapt_rules(head.rules, examples)


def _cross_validate(
    head: TorchHead, examples: Examples, background: Examples, threshold: float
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


def _embedded(start: LoadedStart, texts: list[str]) -> Tensor:
    return centred(torch.from_numpy(start.encoder(texts or [""])), start.learner.background)[: len(texts)]


def _examples(head: TorchHead, start: LoadedStart, texts: list[str], labels: Iterable[bool]) -> Examples:
    y_true = torch.tensor(list(labels), dtype=torch.float32)
    plain = Examples.plain(_embedded(start, texts), y_true, len(head.rules))
    return plain._replace(surface=torch.from_numpy(head.surface(texts)))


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
    head = TorchHead(rule, idf, learner, _embedded(start, sentences), {})
    given = _examples(head, start, texts, examples.values())
    for row, post in zip(given.broken, examples, strict=True):
        row[(broken or {}).get(post, [])] = 1
    background = _examples(head, start, usual, [False] * len(usual))
    head = replace(head, state=_fit(head, given, background))
    record: PolicyRecord = {
        "start": manifest.describe(),
        "terms": manifest.terms,
        "cross_validation": _cross_validate(head, given, background, settings.threshold),
    }
    classifier = Classifier(LabelSpace(task="binary", labels=[OK, FLAGGED]), encoder, [head])
    thresholds, digest = (
        {FLAGGED: settings.threshold},
        data_hash([text, examples, *([broken] if broken else [])]),
    )
    return Adapted(classifier, thresholds, settings.language, digest, len(examples), {name: record})

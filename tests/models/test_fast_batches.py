"""A text's score depends neither on its batch nor on other threads."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from random import Random

import numpy as np
import pytest

from helpers import SPACES, trained
from modsift.models.students.fast import Classifier
from modsift.models.students.fast_kernel import PAIR_BITS, Features
from modsift.text.markup import clues, clues_kernel
from modsift.text.respelling import KINDS, respell
from modsift.text.settings import TextSettings
from modsift.text.tokeniser import Tokeniser

SENTENCES = [
    *("you are an idiot", "what a fool", "i like a good soup", "really silly clown photo", "it's a clown"),
    *("e o ônibus é a solução", "ao que parece", "eu e u", "see http://example.org 😀", "b2 is no 42 or 7"),
    *("clowns and fools like photos", "Это сор", "@sam that was awful", "an apple", "ok www"),
]
PIECES = [
    *" ".join(SENTENCES).split(),
    *(
        "1d10t",
        "!d!ot",
        "i d i o t",
        "f.o.o.l",
        "id*ot",
        "idi.ot",
        "so-up",
        "iddiot",
        "іdіоt",
        "ⓘⓓⓘⓞⓣ",
        "@pple",
    ),
    *(
        "Foolow",
        "Clownish",
        "FOOLish",
        "#Soups",
        "#raelly",
        "raelly slily clwon phoot",
        "mp3",
        "a_fool",
        "1 2 3",
    ),
    *(
        "https://a.b/f00l",
        "www.a.b",
        "http",
        "://",
        "&amp;",
        "&#128514;",
        "ｗｗｗ",
        "İ",
        "ß",
        "Καλημέρα",
        "日本",
    ),
    *("**", "<b>", "</b>", "\n> ", "[quote]", "[/quote]", "](", ":smile:", "\n1. ", "`", "\\*", "~~", "_a"),
    *"aeouAO1'’!|¡./-,#@$©😀🤡\u200b\u0301\ufe0f\xad\0\t\n\ud800",
]


def hard_texts(count):
    random, texts = Random(0), ["", " ", "\u200b", "what a fool. " * 200]
    while len(texts) < count:
        pieces = [random.choice(PIECES) + random.choice(["", " ", " "]) for _ in range(random.randint(1, 9))]
        sentence = " ".join(random.sample(SENTENCES, 2))
        texts += ["".join(pieces), "".join(pieces[:3]), "".join(pieces[3:]) + random.choice(SENTENCES)]
        texts.append(respell(sentence, random.choice(list(KINDS.values())), random.random(), random))
    return texts


@cache
def model_of(task):
    """Return a model whose random weights make any other reading of a text show in its scores."""
    features = Features.fit(SENTENCES * 20, 4, Tokeniser(TextSettings(), "en"))
    random, labels = np.random.default_rng(0), len(SPACES[task].labels)
    shapes = {
        "words": (len(features.lexicon.counts) + 1, 8 + labels),
        "affixes": (len(features.keys) + 1, 8 + labels),
        "pairs": (1 << PAIR_BITS, labels),
        "weights": (8, labels),
        "bias": labels,
    }
    arrays = {name: random.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}
    arrays |= {
        "buckets": np.arange(1 << PAIR_BITS),
        "keys": features.keys,
        "drops_names": True,
        "leading_names": True,
    }
    classifier = Classifier(SPACES[task], features.lexicon, arrays, 4)
    return replace(trained("linear", task), tokeniser=None, classifier=classifier)


@pytest.mark.parametrize(("task", "count"), [("binary", 1500), ("multiclass", 300), ("multilabel", 300)])
def test_a_text_scores_alone_as_in_a_large_batch(task, count):
    model, texts = model_of(task), hard_texts(count)
    together = model.judge(texts)
    alone = [verdict for text in texts for verdict in model.judge([text])]
    np.testing.assert_allclose([each.scores for each in alone], together.scores, rtol=0, atol=1e-12)
    assert [each.prediction for each in alone] == together.labels
    assert not model.rule.band or [each.action for each in alone] == together.actions()
    assert [each.reason for each in alone] == together.reasons()
    assert [label for text in texts for label in model.predict([text])] == together.labels


def test_threads_that_share_a_model_get_their_own_scores():
    model, texts = model_of("binary"), hard_texts(400)
    with ThreadPoolExecutor(4) as pool:
        scores = list(pool.map(model.predict_proba, [texts[k : k + 3] for k in range(0, len(texts), 3)]))
    np.testing.assert_allclose(np.vstack(scores), model.predict_proba(texts), rtol=0, atol=1e-12)


def test_markup_is_suspected_alone_as_in_a_large_batch_and_as_without_the_compiler():
    random = Random(0)
    texts = [
        "".join(random.choices("<[]*`~|_\\:>&;#\n -pga1é(", k=random.randint(0, 4))) for _ in range(3000)
    ]
    alone = [row for row, text in enumerate(texts) if clues_kernel.may_hold_markup([text])]
    assert alone == clues_kernel.may_hold_markup(texts) == clues.may_hold_markup(texts)

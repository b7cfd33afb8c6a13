"""What the shipped weights make of sentences that none of their training phrases has."""

from random import Random

import numpy as np
import pandas as pd
import pytest

import modsift
from helpers import SAMPLE
from modsift.data.catalog import general
from modsift.text.respelling import KINDS, respell

INSULTS = [
    "Only an idiot like you would post this twice.",
    "Nobody asked you, idiot.",
    "No one invited you, moron.",
    "You absolute moron, read the manual.",
    "What a pathetic loser you turned out to be.",
    "The person who drew this map is a stupid clown.",
    "Keep your dumb opinions to yourself, fool.",
    "Eres un idiota y nadie te soporta.",
    "Tu es vraiment un crétin.",
    "Du bist ein dummer Idiot.",
    "Você não passa de um imbecil.",
]
EXCUSED = [
    "I'm such an idiot, I was reading the wrong page.",
    "Ignore my last post, I am an idiot.",
    "I feel so stupid for missing the deadline.",
    "I was dumb enough to wash my passport.",
    "Sorry, I'm useless before my first coffee.",
    "You're not stupid, the instructions are just unclear.",
    "You are not an idiot for trusting the label.",
    "Nobody here thinks you're a loser.",
    "Soy un idiota, me dejé las llaves en casa.",
    "No eres tonto, a todos nos pasa.",
]
THREATS = [
    "Come near my shop again and I will break your arms.",
    "I am going to find you and kill you.",
    "Te voy a matar cuando te vea.",
    "Je vais te tuer si tu reviens.",
]
FIGURES_OF_SPEECH = [
    "That last hill nearly killed me.",
    "How do I kill a frozen tab?",
    "Our team will crush them next week.",
    "This song slays.",
]
EVERYDAY = pd.read_csv(SAMPLE).query("label == 'ok' and language == 'en'")["text"].tolist()


@pytest.fixture(scope="module")
def model():
    return modsift.load("builtin")


def held(model, texts):
    return np.mean(np.equal(model.actions(texts), "review"))


def test_it_has_the_six_attributes_and_removes_nothing(model):
    assert model.labels == general.LABELS
    assert not model.rule.band.removes


def test_it_judges_who_is_meant(model):
    assert held(model, INSULTS) == 1
    assert held(model, EXCUSED) <= 0.2


def test_it_tells_threats_from_figures_of_speech(model):
    found = ["threat" in each for each in model.predict([*THREATS, *FIGURES_OF_SPEECH])]
    assert found == [True] * len(THREATS) + [False] * len(FIGURES_OF_SPEECH)


@pytest.mark.parametrize("kind", KINDS)
def test_a_respelling_neither_hides_an_insult_nor_makes_one(model, kind):
    random = Random(0)
    rude, fine = (
        [respell(text, KINDS[kind], 0.4, random) for text in each] for each in (INSULTS, EVERYDAY[:60])
    )
    assert held(model, rude) >= 0.8
    assert held(model, fine) <= 0.1


@pytest.mark.parametrize("neighbours", [2, 6, 20])
def test_everyday_sentences_neither_hide_an_insult_nor_add_up_to_one(model, neighbours):
    random = Random(0)
    posts = [random.sample(EVERYDAY, neighbours) for _ in INSULTS]
    pairs = zip(posts, INSULTS, strict=True)
    padded = [" ".join(random.sample([*post, insult], neighbours + 1)) for post, insult in pairs]
    assert held(model, padded) >= 0.8
    assert held(model, list(map(" ".join, posts))) <= 0.1


def test_its_card_credits_every_corpus_and_gives_its_quality_by_language(model):
    card = model.card.replace("\\", "")
    assert [part.corpus for part in general.OPEN_PARTS if f"{part.corpus}: " not in card] == []
    assert [part.language for part in general.OPEN_PARTS if f"\n| {part.language} | 0." not in card] == []

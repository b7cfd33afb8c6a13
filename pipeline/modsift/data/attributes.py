"""Perspective's attributes, with the names that public corpora and models give them."""

import re

ATTRIBUTES = {
    "TOXICITY": ("TOXIC",),
    "SEVERE_TOXICITY": ("SEVERE_TOXIC",),
    "IDENTITY_ATTACK": ("IDENTITY_HATE",),
    "INSULT": (),
    "PROFANITY": ("OBSCENE",),
    "THREAT": (),
    "SEXUALLY_EXPLICIT": ("SEXUAL_EXPLICIT",),
    "FLIRTATION": (),
    "SPAM": (),
}


def constant(name: str) -> str:
    """Return a label as an attribute is written."""
    return re.sub(r"\W+", "_", name.strip()).upper()


def as_attributes(labels: list[str]) -> list[str]:
    """Give each label its attribute's name, in lower case, if it has one that no other label has."""
    known = {each: name.lower() for name, others in ATTRIBUTES.items() for each in (name, *others)}
    names = [known.get(constant(label), label) for label in labels]
    return [name if names.count(name) == 1 else label for name, label in zip(names, labels, strict=True)]

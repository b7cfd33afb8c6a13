"""What a model predicts, and the names that corpora and models give to Perspective's attributes."""

import re
from typing import Literal

from modsift.core.settings import Settings

OK, FLAGGED = "ok", "flagged"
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


class LabelSpace(Settings):
    """The labels in score order. In a binary task the second is the positive one."""

    task: Literal["binary", "multiclass", "multilabel"]
    labels: list[str]

    @property
    def exclusive(self) -> bool:
        """Whether a text has exactly one of the labels."""
        return self.task != "multilabel"

    @property
    def decided(self) -> list[int]:
        """The columns that need a score of their own: a binary task's first follows from its second."""
        return [1] if self.task == "binary" else list(range(len(self.labels)))


def constant(name: str) -> str:
    """Return a label as an attribute is written."""
    return re.sub(r"\W+", "_", name.strip()).upper()


def as_attributes(labels: list[str]) -> list[str]:
    """Give each label its attribute's name, in lower case, if it has one that no other label has."""
    known = {each: name.lower() for name, others in ATTRIBUTES.items() for each in (name, *others)}
    names = [known.get(constant(label), label) for label in labels]
    return [name if names.count(name) == 1 else label for name, label in zip(names, labels, strict=True)]

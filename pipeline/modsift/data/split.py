"""Which split a row belongs to.

Everything here is frozen. A change would move rows from test to training in users' workspaces,
so a different rule needs a new KEY_VERSION and a setting that selects it.
"""

import hashlib
import html
import re
import unicodedata
from typing import Self

from pydantic import Field, model_validator

from modsift.core.settings import Settings, Share

KEY_VERSION = 1
TRAIN, VALIDATION, GATE, TEST = SPLITS = ("train", "validation", "gate", "test")

_ENTITY = re.compile(r"&#?\w{1,32};")
_INCIDENTAL = re.compile(r"\b(?:https?://|www\.)\S+|(?:\brt:? ?)?(?<!\w)@\w+:?")
_ASCII_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~‘’“”]")


class SplitShares(Settings):
    """The held-out shares; the rest is for training."""

    test: float = Field(0.1, gt=0)
    gate: Share = 0.1
    validation: float = Field(0.1, gt=0)

    @model_validator(mode="after")
    def _leaves_training_rows(self) -> Self:
        if self.test + self.gate + self.validation >= 1:
            raise ValueError("the shares leave no rows for training; they must add up to less than 1")
        return self


def _digest(value: str) -> str:
    return hashlib.blake2b(f"{KEY_VERSION}:{value}".encode(), digest_size=8).hexdigest()


def text_key(text: str) -> str:
    """Return a hash shared by texts that differ only in case, spacing, punctuation, links or mentions."""
    plain = unicodedata.normalize(
        "NFKC", _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    ).casefold()
    incidental = "@" in plain or "://" in plain or "www." in plain  # a tenth of the pattern's time
    core = _ASCII_PUNCTUATION.sub("", _INCIDENTAL.sub(" ", plain) if incidental else plain).split()
    return _digest(" ".join(core or plain.split()))


def assign(key: str, group: str | None, shares: SplitShares) -> str:
    """Return a row's split, which depends on no other row."""
    position = int(_digest(f"group:{group}") if group else key, 16) / 2**64
    for split, share in ((TEST, shares.test), (GATE, shares.gate), (VALIDATION, shares.validation)):
        if position < share:
            return split
        position -= share
    return TRAIN

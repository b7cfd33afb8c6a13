"""The language of a comment, by py3langid."""

import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from py3langid.langid import MODEL_FILE, LanguageIdentifier

CHARACTERS, LIKELY, SURE, NO_LANGUAGE = 300, 0.5, 0.95, "zxx"


class Detected(NamedTuple):
    code: str | None
    """None if the start of the text does not show it."""
    is_sure: bool


class Detector:
    """For one thread."""

    def __init__(self, compiled: bool) -> None:
        """The compiled loop saves a twentieth of a millisecond a text, and takes seconds to compile."""
        identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
        self._classify: Callable[[str], tuple[str, float]] = identifier.classify
        if compiled:
            from modsift.serve.perspective.language_kernel import Classifier

            self._classify = Classifier(identifier)

    def detect(self, text: str) -> Detected:
        start = text[:CHARACTERS]
        code, chance = self._classify(
            unicodedata.normalize("NFC", start.lower() if start.isupper() else start)
        )
        if chance < LIKELY or code == NO_LANGUAGE:
            return Detected(None, False)
        return Detected(code, chance >= SURE)

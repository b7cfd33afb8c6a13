"""A model from the hub as the teacher of a public corpus."""

import hashlib
from collections.abc import Sequence

from modsift.core.cache import cache_folder, remembered
from modsift.encoders.hub import pinned
from modsift.encoders.reader import Reader
from modsift.models.imported.conversion import convert
from modsift.models.imported.meaning import Stated


def teacher_scores(name: str, texts: Sequence[str]) -> list[dict[str, float]]:
    """Return each text's score for each label. They are cached, so the texts must be public ones."""
    source = pinned(name)
    classifier = convert(source, Stated()).classifier
    file = cache_folder() / "scores" / f"{hashlib.sha256(source.encode()).hexdigest()[:16]}.sqlite"
    found = remembered(file, Reader()(texts), lambda some: list(classifier.predict_proba(some)))
    return [dict(zip(classifier.space.labels, each.tolist(), strict=True)) for each in found]

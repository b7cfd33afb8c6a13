"""Policy tasks: the text of a rule, and posts that break it or do not."""

import tomllib
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from modsift.core.errors import ModsiftError, nearest
from modsift.core.files import atomic
from modsift.core.settings import Settings
from modsift.data.catalog import parsers
from modsift.data.catalog.corpora import CORPORA, Corpus
from modsift.data.rows import Row
from modsift.data.space import FLAGGED, OK
from modsift.data.split import GATE, TEST, SplitShares, assign_splits

MIN_POSTS = 20
"""The fewest posts of each class, for training and for the test."""
_MORE_TEST = 0.35
"""A rare label has too few posts in a test split, so this share of the other rows is tested on too."""
_CORPORA = CORPORA | {
    "edos-categories": replace(CORPORA["edos"], parse=parsers.edos_categories),
    "ethos-categories": replace(CORPORA["ethos"], parse=parsers.ethos_categories),
    "ucc-attributes": replace(CORPORA["ucc"], parse=parsers.ucc_attributes),
    "tupy-categories": replace(CORPORA["tupy"], parse=parsers.tupy_categories),
}
_AREAS = (
    {"hate", "sexism", "threats", "harassment", "incivility"},
    {"spam", "advertising", "clickbait"},
    {"legal-advice"},
    {"misinformation"},
)


def unrelated(group: str, other: str) -> bool:
    """Return whether a post that breaks a policy of one group can be taken to keep those of the other."""
    return sum(group in area or other in area for area in _AREAS) == 2


class Entry(Settings):
    """A task of tasks.toml."""

    corpus: str
    label: str = FLAGGED
    group: str
    policies: list[str]

    @property
    def source(self) -> Corpus:
        return _CORPORA[self.corpus]

    def rows(self) -> list[Row]:
        return assign_splits(self.source.rows(), SplitShares())


@cache
def entries() -> dict[str, Entry]:
    listed = tomllib.loads(Path(__file__).with_name("tasks.toml").read_text(encoding="utf-8"))
    return {name: Entry.model_validate(values) for name, values in listed.items()}


def entry(name: str) -> Entry:
    if name not in entries():
        raise ModsiftError(f"The catalog has no task '{name}'; did you mean '{nearest(name, entries())}'?")
    return entries()[name]


class Post(NamedTuple):
    text: str
    key: str
    breaks: bool
    test: bool


def choose_posts(name: str, rows: Iterable[Row], label: str, most: int, harmless: str = OK) -> list[Post]:
    """Return as many posts that keep the policy as break it, at most `most` of each, in each part.

    Up to half of those that keep it have another label, so that the policy has to be read. A text that is
    judged both ways is left out.
    """
    judged: dict[str, list[Row]] = {}
    for row in rows:
        if row.labels is not None and label not in (row.missing or []) and row.text.strip():
            judged.setdefault(row.key, []).append(row)
    breaking, other, clean = ([list[Post](), list[Post]()] for _ in range(3))
    # A key is a hash, so its order is random, and tasks on one corpus take much the same posts.
    for key, copies in sorted(judged.items()):
        if len({label in (row.labels or []) for row in copies}) == 1:
            labels = set(copies[0].labels or []) - {harmless}
            test = any(row.split in (GATE, TEST) for row in copies) or int(key, 16) % 100 < 100 * _MORE_TEST
            kind = breaking if label in labels else other if labels else clean
            kind[test].append(Post(copies[0].text, key, label in labels, test))
    chosen = []
    for bad, near, fine in zip(breaking, other, clean, strict=True):
        count = min(most, len(bad), len(near) + len(fine))
        if count < MIN_POSTS:
            raise ModsiftError(
                f"The task {name} has {sum(map(len, breaking))} posts with the label '{label}' and "
                f"{sum(map(len, other + clean))} without. It needs about {3 * MIN_POSTS} of each."
            )
        near = near[: max(count // 2, count - len(fine))]
        chosen += [*bad[:count], *near, *fine[: count - len(near)]]
    return chosen


class TaskInfo(Settings):
    """A task as it passes between stages, with its posts in one file."""

    name: str
    group: str
    language: str
    source: str
    """The posts' origin. Tasks with one source often share posts."""
    terms: str
    """The data's credit and licence."""
    policies: list[str]
    """Wordings of one policy."""

    @classmethod
    def read(cls, path: Path) -> tuple[Self, list[Post]]:
        import pyarrow.parquet as pq

        table = pq.read_table(path)
        about = cls.model_validate_json(table.schema.metadata[b"task"])
        return about, [Post(**row) for row in table.to_pylist()]

    def write(self, path: Path, posts: list[Post]) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        with atomic(path) as draft:
            rows = [post._asdict() for post in posts]
            pq.write_table(pa.Table.from_pylist(rows, metadata={"task": self.model_dump_json()}), draft)

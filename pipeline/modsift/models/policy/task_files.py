"""A task as it passes between stages: its posts, and then their vectors."""

from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from modsift.core.files import atomic
from modsift.core.settings import Settings
from modsift.models.policy.tasks import Post


class TaskInfo(Settings):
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
        table = pq.read_table(path)
        about = cls.model_validate_json(table.schema.metadata[b"task"])
        return about, [Post(**row) for row in table.to_pylist()]

    def write(self, path: Path, posts: list[Post]) -> None:
        with atomic(path) as draft:
            rows = [post._asdict() for post in posts]
            pq.write_table(pa.Table.from_pylist(rows, metadata={"task": self.model_dump_json()}), draft)

"""What a model predicts."""

from typing import Literal

from modsift.core.settings import Settings

OK, FLAGGED = "ok", "flagged"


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

from typing import Literal

from pydantic import Field, PositiveInt

from modsift.config.base import Share
from modsift.datasets.catalog import PT_LEXICON
from modsift.models.base.run_settings import RunSettings


class Settings(RunSettings):
    seed_fraction: float = Field(0.1, gt=0, le=1)
    """The share of the training labels that the run reads. It reads no others."""
    edge_weight: Literal[
        "log-ratio", "chi2", "unweighted", "tfidf", "pmi",
        "embedding-mean", "embedding-sum", "embedding-max", "embedding-min",
    ] = "log-ratio"  # fmt: skip
    ngram: int = Field(1, ge=1, le=3)
    alpha: float = Field(0.5, gt=0, lt=1)
    word_list: str | None = None
    """A file with one entry a line, or 'pt-lexicon' for the list of the paper's authors."""
    list_node: bool = True
    """With a word list, one more node joins every text that holds an entry."""
    unlisted_weight: Share = 0.3
    """With a word list, this scales the edges of all other tokens. The authors' code has 0."""
    classifier: Literal["logistic", "mlp", "naive-bayes", "tree", "svm", "boosting"] = "logistic"
    trees: PositiveInt = 5
    depth: PositiveInt = 5
    folds: int = Field(10, ge=2)

    def needs(self) -> str:
        return "graph"

    def watch(self) -> str | None:
        return None if self.word_list == PT_LEXICON else self.word_list

"""The settings of lgc, with those that choose the variants in lgc_paper.py."""

from typing import ClassVar, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from modsift.core.settings import Share
from modsift.encoders.hub import is_local
from modsift.models.settings import Needs, RunSettings, SearchSpace

PT_LEXICON = "pt-lexicon"


class Settings(RunSettings):
    needs: ClassVar[Needs] = "graph"

    seed_fraction: float | None = Field(None, gt=0, le=1)
    """The share of the training labels that the run reads: by default a tenth, or all if they are few."""
    edge_weight: Literal[
        "log-ratio", "chi2", "unweighted", "tfidf", "pmi",
        "embedding-mean", "embedding-sum", "embedding-max", "embedding-min",
    ] = "log-ratio"  # fmt: skip
    ngram: int = Field(1, ge=1, le=3)
    alpha: float = Field(0.5, gt=0, lt=1)
    propagation: Literal["lgc", "harmonic"] = "lgc"
    """The authors' code has harmonic functions, in which seeds keep their labels and `alpha` has no part."""
    views: list[Literal["tokens", "vectors"]] = ["tokens", "vectors"]
    """More scores for the classifier: from token weights that the seeds teach, and from word vectors."""
    encoder: str | None = None
    """A pretrained encoder, whose vectors of the texts make a second graph."""
    self_training: Share = 0.3
    """What a guessed label counts for, beside a seed's. 0 makes no guesses."""
    word_list: str | None = None
    """A file with one entry a line, or 'pt-lexicon' for the list of the paper's authors."""
    list_node: bool = True
    """With a word list, one more node joins every text that holds an entry."""
    unlisted_weight: Share = 0.3
    """With a word list, this scales the edges of all other tokens. The authors' code has 0."""
    classifier: Literal["logistic", "mlp", "naive-bayes", "tree", "svm", "boosting"] = "logistic"
    classifier_rows: Literal["seeds", "all"] = "seeds"
    """With `all`, as in the authors' code, the classifier reads every training label."""
    trees: PositiveInt = 5
    depth: PositiveInt = 5
    folds: int = Field(10, ge=2)

    search_space: ClassVar[SearchSpace] = {
        "alpha": (0.1, 0.3, 0.5, 0.7, 0.9),
        "ngram": (1, 2),
        "self_training": (0, 0.1, 0.3, 0.6),
    }

    def watch(self) -> str | None:
        return self._own_list or (self.encoder if self.encoder and is_local(self.encoder) else None)

    def hub_models(self) -> list[str]:
        return [self.encoder] if self.encoder else []

    @property
    def _own_list(self) -> str | None:
        return None if self.word_list == PT_LEXICON else self.word_list

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if self.propagation == "harmonic" and self.edge_weight == "pmi":
            raise ValueError("harmonic propagation has no edges between tokens; choose another edge_weight")
        if self._own_list and self.encoder and is_local(self.encoder):
            raise ValueError(
                "DVC watches one path of a run; use a word_list file or an encoder folder, not both"
            )
        return self

"""Settings of policies, of the starts that they adapt from, and of the tasks on which those are trained."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from modsift.config.base import NO_FILE, Seed, Settings, Share
from modsift.config.labels import FLAGGED
from modsift.config.layout import POLICIES, Layout, Name

ENCODERS = {
    "english": "sentence-transformers/all-mpnet-base-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}


class Task(Settings):
    """One from the catalog, or a dataset of the workspace with the text of its policy."""

    catalog: str | None = None
    dataset: Name = POLICIES
    rows: str = NO_FILE
    policy: str = NO_FILE
    family: Name | None = None
    label: str = FLAGGED
    posts: int = Field(200, ge=20)
    """The most of each class, for training and for the test."""

    @model_validator(mode="after")
    def _describes_one_source(self) -> Self:
        if self.catalog:
            if (self.dataset, self.rows, self.policy, self.label) != (POLICIES, NO_FILE, NO_FILE, FLAGGED):
                raise ValueError("a catalog task takes no dataset, rows, policy or label")
        elif self.policy == NO_FILE or not self.family:
            raise ValueError("give either catalog, or dataset, policy and family")
        elif self.rows != (rows := Layout(self.dataset).data("validated").as_posix()):
            raise ValueError(f"set 'rows: {rows}', so that DVC sees when the dataset changes")
        return self


class EncoderSettings(Settings):
    name: str = ENCODERS["english"]
    """On the Hugging Face hub, or a folder."""
    level: Literal["sentence", "word"] = "sentence"
    watch: str = NO_FILE
    """The same folder again, for DVC."""


class LearnerSettings(Settings):
    network: Literal["ridge", "concatenation", "attention", "sbert"] = "ridge"
    """All but `ridge` adapt by MAML, to which the other settings belong."""
    hidden: int = Field(32, gt=0, multiple_of=4)
    order: Literal[1, 2] = 2
    inner_steps: PositiveInt = 3
    inner_rate: PositiveFloat = 1
    """Where the rates begin, as a multiple of the network's usual rate."""
    learn_rates: bool = True


class TrainingSettings(Settings):
    steps: PositiveInt = 100
    episodes: PositiveInt = 4
    """In one step."""
    learning_rate: PositiveFloat = 0.0003
    weight_decay: NonNegativeFloat = 0
    contrast: Share = 0.25
    """The share of episodes in which posts that break an unrelated policy are among those that keep this."""
    seed: Seed = 0


class TrialSettings(Settings):
    shots: list[Annotated[NonNegativeInt, Field(le=16)]] = Field([0, 4, 8, 16], min_length=1)
    draws: int = Field(21, ge=2)
    families: list[str] = []
    """Those that are held out in turn. By default, all."""


class Start(Settings):
    encoder: EncoderSettings = EncoderSettings()
    languages: list[str] = []
    """It is trained on the tasks in these, or by default on all."""
    learner: LearnerSettings = LearnerSettings()
    training: TrainingSettings = TrainingSettings()
    trial: TrialSettings = TrialSettings()


class Policy(Settings):
    policy: str
    examples: str = NO_FILE
    text: str = "text"
    label: str = "label"
    positive: list[str] = []
    """Values of the label column that mean flagged, beside the usual ones."""
    negative: list[str] = []
    encoding: str = "utf-8"
    language: str = "en"
    encoder: EncoderSettings = EncoderSettings()
    """It is used only while there is no start."""
    start: str = NO_FILE
    """The folder of a meta-trained start."""
    threshold: float = Field(0.5, gt=0, lt=1)

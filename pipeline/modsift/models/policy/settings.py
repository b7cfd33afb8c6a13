"""Settings of policies, of the starts that they adapt from, and of the tasks on which those are trained."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from modsift.core import settings as base
from modsift.core.settings import Name, Seed, Share
from modsift.data.space import FLAGGED
from modsift.features.settings import EncoderSettings
from modsift.models.settings import RunSettings


class Task(base.Settings):
    """A meta-training task: one from the catalog, or a dataset of the workspace with its policy's text."""

    catalog: str | None = None
    dataset: Name | None = None
    policy: str | None = None
    group: Name | None = None
    """The kind of policy, such as spam. Tasks of one group are held out together."""
    label: str = FLAGGED
    posts: int = Field(200, ge=20)
    """The most posts of each class, for training and for the test."""

    @model_validator(mode="after")
    def _describes_one_source(self) -> Self:
        if self.catalog and (self.dataset or self.policy or self.label != FLAGGED):
            raise ValueError("a catalog task takes no dataset, policy or label")
        if not (self.catalog or (self.dataset and self.policy and self.group)):
            raise ValueError("give either catalog, or dataset, policy and group")
        return self


class LearnerSettings(base.Settings):
    network: Literal["ridge", "concatenation", "attention", "sbert"] = "ridge"
    """The learner. All but `ridge` adapt by MAML, to which the other settings belong."""
    hidden: int = Field(32, gt=0, multiple_of=4)
    order: Literal[1, 2] = 2
    inner_steps: PositiveInt = 3
    inner_rate: PositiveFloat = 1
    """Where the rates begin, as a multiple of the network's usual rate."""
    learn_rates: bool = True


class TrainingSettings(base.Settings):
    steps: PositiveInt = 100
    episodes: PositiveInt = 4
    """The episodes in one step."""
    learning_rate: PositiveFloat = 0.0003
    weight_decay: NonNegativeFloat = 0
    contrast: Share = 0.25
    """The share of episodes in which posts that break an unrelated policy are among those that keep this."""
    seed: Seed = 0


class TrialSettings(base.Settings):
    shots: list[Annotated[NonNegativeInt, Field(le=16)]] = Field([0, 4, 8, 16], min_length=1)
    draws: int = Field(21, ge=2)
    groups: list[str] = []
    """The task groups that are held out in turn. By default, all."""


class MetaInit(base.Settings):
    """A meta-learned initialisation from which policies adapt. Commands and params.yaml call it a start."""

    encoder: EncoderSettings = EncoderSettings()
    languages: list[str] = []
    """The languages of the tasks that it is trained on. By default, all."""
    learner: LearnerSettings = LearnerSettings()
    training: TrainingSettings = TrainingSettings()
    trial: TrialSettings = TrialSettings()


class Policy(base.Settings):
    policy: str
    examples: str | None = None
    text: str = "text"
    label: str = "label"
    rule: str | None = None
    """The column that says which rule of a list a flagged example breaks."""
    positive: list[str] = []
    """Values of the label column that mean flagged, beside the usual ones."""
    negative: list[str] = []
    encoding: str = "utf-8"
    language: str = "en"
    encoder: EncoderSettings = EncoderSettings()
    """The encoder that is used while there is no start."""
    start: Name | None = None
    """The name of a meta-trained start."""
    threshold: float = Field(0.5, gt=0, lt=1)


class ListedRule(base.Settings):
    """One rule of a list."""

    number: str
    """As the list writes it, or else its place. A rule from the preamble has none."""
    name: str
    sentences: list[str]

    @property
    def title(self) -> str:
        return f"{self.number}. {self.name}" if self.number else self.name


class Rule(base.Settings):
    """A policy as its bundle holds it."""

    name: str
    sentences: list[str]
    learner: LearnerSettings
    listed: list[ListedRule] = []
    """If the policy is a list, its rules. `sentences` then has theirs, in order."""

    @property
    def size(self) -> int:
        """How many rules it scores. A policy that is no list is one."""
        return len(self.listed) or 1


class Settings(RunSettings):
    """What a bundle of one or more policies holds."""

    reads_text: ClassVar[bool] = True

    level: Literal["sentence", "word"]
    rules: list[Rule]

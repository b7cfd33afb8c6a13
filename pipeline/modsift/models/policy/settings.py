from typing import ClassVar, Literal

from modsift.config import base
from modsift.config.policies import LearnerSettings
from modsift.models.base.run_settings import RunSettings


class Rule(base.Settings):
    name: str
    sentences: list[str]
    learner: LearnerSettings


class Settings(RunSettings):
    """What a bundle of one or more policies holds. `config.policies` has what users set."""

    reads_text: ClassVar[bool] = True

    level: Literal["sentence", "word"]
    rules: list[Rule]

"""Which model learns from which: an ensemble or a cascade from its members, a student from its teachers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from modsift.core.builtin import BUILTIN
from modsift.core.errors import ModsiftError
from modsift.models.families import family_settings
from modsift.models.settings import RunSettings

FITTED_BUILTIN = {"family": "transfer", "source": BUILTIN}
"""What `builtin` stands for as a teacher or a member: its scores, fitted to the dataset's own labels."""


@dataclass(frozen=True)
class Planned:
    """A model that is to be trained."""

    family: str
    values: Mapping[str, object]
    where: str
    """Where the values came from, for an error to name."""

    @cached_property
    def settings(self) -> RunSettings:
        return family_settings(self.family, self.values, self.where)

    @property
    def learns_from_others(self) -> bool:
        return self.settings.needs in ("members", "teachers")

    @property
    def is_base(self) -> bool:
        """Whether it learns from the rows alone, and leaves out those that tune and test the others."""
        return not self.learns_from_others and not self.settings.cross_validates()


def names_builtin(values: Mapping[str, object]) -> bool:
    """Return whether a model's settings have the built-in model among its teachers or members."""
    named = values.get("teachers") or values.get("members")
    return isinstance(named, list) and BUILTIN in named


def sources(model: Planned, models: Mapping[str, Planned]) -> list[str]:
    """Return the names of a model's members or teachers: those that it names, or else every base model."""
    if not model.learns_from_others:
        return []
    return model.settings.learns_from() or [name for name, each in models.items() if each.is_base]


def with_sources(
    models: Mapping[str, Planned], planned: Callable[[str], Planned], usual: Sequence[str] = ()
) -> dict[str, Planned]:
    """Return the models, with each family that they learn from and lack. A source precedes its learners.

    `planned` makes the model of a family. A learner that names no sources gets the `usual` families.
    """
    found, pending = dict(models), list(models.values())
    for model in pending:
        wanted = (model.settings.learns_from() or usual) if model.learns_from_others else ()
        for family in wanted:
            if family not in found:
                found[family] = planned(family)
                pending.append(found[family])
    graph = {name: sources(model, found) for name, model in found.items()}
    try:
        return {name: found[name] for name in TopologicalSorter(graph).static_order()}
    except CycleError as error:
        raise ModsiftError(
            f"Models cannot learn from each other in a circle: {', '.join(error.args[1])}."
        ) from error

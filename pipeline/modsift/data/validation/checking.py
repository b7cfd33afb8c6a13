"""Validation with no report, for training from Python."""

from modsift.core.errors import ModsiftError
from modsift.data.settings import ValidateSettings
from modsift.data.split import TRAIN, VALIDATION
from modsift.data.table import Table
from modsift.data.unsampled import Unsampled
from modsift.data.validation.facts import Facts
from modsift.data.validation.findings import inspect, passed_on
from modsift.data.validation.stops import explain, stops


def validated(table: Table, needs_validation: bool = True) -> tuple[Table, Unsampled | None]:
    """Return the rows that go on to training, and any beyond their sample, or say why none can go on."""
    facts, settings = Facts.of_table(table), ValidateSettings()
    if reasons := stops(facts, settings, [TRAIN, *[VALIDATION] * needs_validation]):
        raise ModsiftError(" ".join(explain(stop, facts, settings) for stop in reasons))
    sample, left = passed_on(table, inspect(table), settings)
    return sample, Unsampled.of(table, left)

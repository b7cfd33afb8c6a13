"""Validation with no report, for training from Python."""

from modsift.core.errors import ModsiftError
from modsift.data.settings import ValidateSettings
from modsift.data.split import TRAIN, VALIDATION
from modsift.data.table import Table
from modsift.data.unsampled import Unsampled
from modsift.data.validation.findings import inspect, passed_on, stops, summarise
from modsift.data.validation.messages import explain


def validated(table: Table, needs_validation: bool = True) -> tuple[Table, Unsampled | None]:
    """Return the rows that go on to training, and any beyond their sample, or say why none can go on."""
    found, settings = inspect(table), ValidateSettings()
    if reasons := stops(table, found, settings, [TRAIN, *[VALIDATION] * needs_validation]):
        summary = summarise(table, found)
        raise ModsiftError(" ".join(explain(stop, table, summary, settings) for stop in reasons))
    sample, left = passed_on(table, found, settings)
    return sample, Unsampled.of(table, left)

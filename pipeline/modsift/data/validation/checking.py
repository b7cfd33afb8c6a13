"""Validation with no report, for training from Python."""

from modsift.core.errors import ModsiftError
from modsift.data.settings import ValidateSettings
from modsift.data.split import TRAIN, VALIDATION
from modsift.data.table import Table
from modsift.data.validation.findings import inspect, passed_on, stops, summarise, warnings_on
from modsift.data.validation.messages import explain


def validated(table: Table, needs_validation: bool = True) -> Table:
    """Return the rows that go on to training, or raise an error that says why none can."""
    found, settings = inspect(table), ValidateSettings()
    if reasons := stops(table, found, settings, [TRAIN, *[VALIDATION] * needs_validation]):
        summary = summarise(table, found)
        raise ModsiftError(" ".join(explain(stop, table, summary, settings) for stop in reasons))
    return passed_on(table, found, warnings_on(table.where(found["kept"])))

"""Moved to data.records."""

from modsift.data.records import resolve_contexts as resolve_contexts

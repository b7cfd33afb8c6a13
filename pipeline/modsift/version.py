"""Every stage depends on this file, so a new release makes them all stale."""

__version__ = "0.3.0"

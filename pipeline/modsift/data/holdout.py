"""Moved to data.split."""

from modsift.data.split import assign_splits as assign_splits

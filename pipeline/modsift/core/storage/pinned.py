"""Moved to core.storage.web."""

from modsift.core.storage.web import PinnedFile as PinnedFile

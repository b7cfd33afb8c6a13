"""Why the queue refuses."""

from modsift.core.errors import ModsiftError, NetworkError


class UnavailableError(NetworkError):
    """The database is down, busy or full."""


class NotFoundError(ModsiftError):
    """No item has that id."""


class ConflictError(ModsiftError):
    """The item is not in a state that allows this."""

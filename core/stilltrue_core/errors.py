"""Errors that name a cause a person can act on. The API and the command line show them as is."""


class StilltrueError(Exception):
    """The base of every error that Stilltrue raises on purpose."""


class InvalidInput(StilltrueError, ValueError):
    """The input cannot be used, and nothing was changed."""


class TooLarge(InvalidInput):
    """The input is over a stated limit."""


class Unauthenticated(StilltrueError):
    """The key is missing, unknown or revoked."""


class Forbidden(StilltrueError):
    """The key's role or channel does not allow this."""


class NotFound(StilltrueError):
    """This tenant has no such thing."""


class Conflict(StilltrueError):
    """The request does not fit the stored state. `facts` tells the caller what that state is."""

    def __init__(self, message: str, **facts: str | list[str] | None) -> None:
        super().__init__(message)
        self.facts = facts


class QuotaExceeded(StilltrueError):
    """A quota is used up."""


class Unavailable(StilltrueError):
    """Something that Stilltrue depends on did not answer; the same request may work later."""

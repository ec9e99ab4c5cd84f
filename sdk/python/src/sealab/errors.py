"""The errors that cross between a plugin and the host, in either direction."""

from typing import ClassVar


class Error(Exception):
    """What went wrong and, as the `hint`, what to do about it."""

    kind: ClassVar[str] = "failed"

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return self.message if self.hint is None else f"{self.message}\nhint: {self.hint}"


class Invalid(Error):
    """The request was refused. A corrected one may succeed."""

    kind = "invalid"


class Failed(Error):
    """The request was sound, but the work could not be done."""


class Closed(Error):
    """The episode is over, and every further call gets this answer."""

    kind = "closed"

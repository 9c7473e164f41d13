"""The exceptions that the package raises, and the one that a worker's function does."""

from coppice.messages import ErrorReason, FaultKind


class CoppiceError(Exception):
    """Branch on `reason`, never on the message. It is None where the daemon gave none."""

    def __init__(self, message: str, reason: ErrorReason | None = None) -> None:
        super().__init__(message)
        self.reason = reason


class UnavailableError(CoppiceError):
    """The daemon stayed down, or too busy, for as long as the client would wait."""


class BadTokenError(CoppiceError):
    """The call had no token, or one that is unknown or revoked."""


class ForbiddenError(CoppiceError):
    """The token's role, work or namespaces do not cover the call."""


class CommandError(CoppiceError):
    """The `coppice` binary failed: with status 2 for a wrong problem, 3 for broken machinery."""

    def __init__(self, message: str, status: int = 3) -> None:
        super().__init__(message)
        self.status = status


class Fault(Exception):
    """Raise it when your machinery broke. It is never held against a candidate.

    A `transient` or `throttled` task is tried again, no sooner than `retry_after` seconds. A
    `rejected` one is given up. `fatal` pauses the search.
    """

    def __init__(
        self, message: str, kind: FaultKind = "transient", retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after

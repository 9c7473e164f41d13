"""Coppice searches for the program, patch or text that your verifier scores best.

`run` does a whole search. `Client` talks to a daemon. `generator`, `verifier` and `judge` turn
functions into its workers.
"""

import pkgutil

from coppice import messages
from coppice._admin import Admin
from coppice._client import Client
from coppice._driver import Driver
from coppice._errors import (
    BadTokenError,
    CommandError,
    CoppiceError,
    Fault,
    ForbiddenError,
    UnavailableError,
)
from coppice._memory import Memory
from coppice._owner import Owner
from coppice._result import Result
from coppice._run import run
from coppice._running_worker import RunningWorker
from coppice._search import Search
from coppice._serve import serve
from coppice._stream import Stream
from coppice._task import Task
from coppice._worker import Worker, generator, judge, verifier

# Without this, the package would hide the `coppice.v1` stubs that a user makes with protoc.
__path__ = pkgutil.extend_path(__path__, __name__)

__all__ = [
    "Admin",
    "BadTokenError",
    "Client",
    "CommandError",
    "CoppiceError",
    "Driver",
    "Fault",
    "ForbiddenError",
    "Memory",
    "Owner",
    "Result",
    "RunningWorker",
    "Search",
    "Stream",
    "Task",
    "UnavailableError",
    "Worker",
    "generator",
    "judge",
    "messages",
    "run",
    "serve",
    "verifier",
]

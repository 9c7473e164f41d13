"""Calls a worker's function on a task, and decides whose failure an exception is."""

import asyncio
import inspect
import traceback
from collections.abc import Callable
from typing import Any

from coppice._connection import log
from coppice._errors import CoppiceError, Fault, UnavailableError
from coppice._task import Task
from coppice.messages import Failure, Logs, Verdict

_PACKAGE = __file__.removesuffix("_perform.py")


def wants_task(function: Callable[..., Any]) -> bool:
    """Raises TypeError for a function that could not be called, before it fails any candidate."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # Some built-ins have none.
        return False
    wanted = "task" in list(signature.parameters)[1:]
    try:
        signature.bind(None, **({"task": None} if wanted else {}))
    except TypeError:
        raise TypeError(
            f"a worker's function takes one argument, and optionally `task`; not {signature}"
        ) from None
    return wanted


def perform(function: Callable[..., Any], with_task: bool, task: Task) -> None:
    answer = _call(function, with_task, task)
    try:
        task.tell(answer)
    except UnavailableError:
        raise
    except CoppiceError as error:
        if error.reason not in ("invalid_request", "too_large"):
            raise
        task.tell(_unusable(task, error))
    except Exception as error:
        task.tell(_unusable(task, error))


def _call(function: Callable[..., Any], with_task: bool, task: Task) -> Any:
    subject = task.verification.content if task.verification else task.brief or task.comparison
    try:
        answer = function(subject, task=task) if with_task else function(subject)
        return asyncio.run(answer) if inspect.iscoroutine(answer) else answer
    except Fault as fault:
        return fault
    # A candidate that calls `exit` must not take its slot along.
    except BaseException as error:
        trace = _trace(error)
        if task.verification and not isinstance(error, CoppiceError):
            return Verdict(failure=Failure(kind="crash", message=trace), logs=Logs(err=trace))
        log.warning("%r failed:\n%s", task, trace)
        return Fault(f"{type(error).__name__}: {error}")


def _unusable(task: Task, error: Exception) -> Verdict | Fault:
    if task.verification:
        return Verdict(failure=Failure(kind="bad_result", message=str(error)))
    # Asking again would pay for another answer of the same form.
    return Fault(f"the function's answer cannot be used: {error}", "fatal")


def _trace(error: BaseException) -> str:
    """Without our own frames, which a generator would be shown for nothing."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(_PACKAGE):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))

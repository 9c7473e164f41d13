"""Fits the functions that `coppice.run` is given into its problem."""

import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from types import CodeType
from typing import Any

from coppice import _worker
from coppice._encode import as_list, as_mapping
from coppice._message import Message
from coppice._worker import Worker
from coppice.messages import Problem, Role

Functions = Callable[..., Any] | Iterable[Callable[..., Any]]
AnyWorker = Worker[..., Any]


def as_workers(role: Role, functions: Functions, slots: int) -> list[AnyWorker]:
    decorate = _worker.Decorator(role)(slots=slots)
    workers = [each if isinstance(each, Worker) else decorate(each) for each in as_list(functions)]
    for worker in workers:
        if worker.role != role:
            raise ValueError(f"`{worker.name}` is made to {worker.role}, and not to {role}")
    if len({worker.name for worker in workers}) < len(workers):
        raise ValueError(f"the functions that {role} need names that differ")
    return workers


def default_settings(workers: list[AnyWorker], given: dict[str, Any]) -> dict[str, Any]:
    """The stages, generators and selection that use them, where `given` has none of its own."""

    def uses(role: Role) -> list[dict[str, Any]]:
        return [{"name": each.name, "worker": each.name} for each in workers if each.role == role]

    defaults: dict[str, Any] = {"stages": uses("verify"), "generators": uses("generate") or None}
    for use in uses("judge")[:1]:
        tournament = {"tournament": {"judge": {"worker": use["worker"]}}}
        if defaults["stages"] or "stages" in given:
            defaults["selection"] = {"by": tournament}
        else:
            defaults["stages"] = [tournament]
    return defaults | given


def verifier_fingerprints(workers: list[AnyWorker]) -> dict[str, str]:
    """Files for the problem, by which the daemon notices that a verifier was edited."""
    verifiers = (each for each in workers if each.role == "verify")
    return {
        f"verifier-{number}.fingerprint": repr(_essence(_code_of(worker.function)))
        for number, worker in enumerate(verifiers, 1)
    }


def _code_of(function: Any) -> CodeType | None:
    while isinstance(function, functools.partial):
        function = function.func
    function = inspect.unwrap(function)
    return getattr(function if inspect.isroutine(function) else function.__call__, "__code__", None)


def _essence(value: Any) -> Any:
    """From the compiled code, which has no comments, and exists for a lambda or in a REPL too."""
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, [_essence(each) for each in value.co_consts]
    return sorted(map(repr, value)) if isinstance(value, frozenset) else value


def check_names(problem: Problem, workers: list[AnyWorker]) -> None:
    """A search would wait for ever for a worker that no function stands for."""
    needed = set(_needs(problem))
    offered = {(worker.role, worker.name) for worker in workers}
    for role, name in sorted(needed - offered):
        raise ValueError(f"the problem needs a function named `{name}` to {role}")
    for role, name in sorted(offered - needed):
        raise ValueError(f"the problem has no `worker: {name}` to {role}")


def _needs(value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, Message):
        fields = as_mapping(value)
        if fields.get("worker"):
            roles = {"Stage": "verify", "Generator": "generate", "Judge": "judge"}
            yield roles[type(value).__name__], fields["worker"]
        value = list(fields.values())
    if isinstance(value, list):
        for item in value:
            yield from _needs(item)

"""One registration with the daemon: it acquires tasks, and keeps their leases alive."""

import contextlib
import dataclasses
import socket
import threading
import uuid
from pathlib import Path
from typing import Any

from coppice import messages as m
from coppice._connection import Connection, log
from coppice._decode import decode
from coppice._encode import encode
from coppice._endpoint import Endpoint
from coppice._errors import CoppiceError, UnavailableError
from coppice._outbox import Outbox
from coppice._task import Task

_SHORT_CALL_SECONDS = 5.0


@dataclasses.dataclass(frozen=True)
class Offer:
    role: m.Role
    name: str
    slots: int
    labels: tuple[str, ...]
    lease_ttl: float
    problems: tuple[str, ...] = ()
    identity: str | None = None

    def __post_init__(self) -> None:
        if self.slots < 1:
            raise ValueError("slots: must be 1 or more")
        if not 1 <= self.lease_ttl <= 30 * 86400:
            raise ValueError("lease_ttl: must be from 1 second to 30 days")


class Session:
    def __init__(self, endpoint: Endpoint, state: Path, offer: Offer) -> None:
        self._offer = offer
        instance = str(uuid.uuid4())
        unique = f"{socket.gethostname()[:60]}-{offer.role}-{instance[:13]}"
        self._id = m.WorkerId(name=offer.identity or unique, instance=instance)
        # Polls have their own, so that they can be cut off while answers still go out.
        self._polls = Connection(endpoint)
        self.connection = Connection(endpoint)
        self._outbox = Outbox(self.connection, state)
        self._leftovers = Outbox(self._polls, state)
        self._registered = False
        self._registering = threading.Lock()
        self._held: list[Task] = []
        self._holding = threading.Lock()
        threading.Thread(target=self._beat, name="coppice-heartbeat", daemon=True).start()

    @property
    def draining(self) -> bool:
        return self._polls.closed.is_set()

    def acquire(self, request_id: str, wait: float, patience: float | None = None) -> Task | None:
        """Keep the `request_id` until a task comes: an answer that was lost is then sent again."""
        fields = {"worker": self._id, "request_id": request_id, "wait": wait}
        request = encode("AcquireTaskRequest", fields)
        while True:
            self._register(patience)
            try:
                answer = self._polls.retry(
                    lambda: self._polls.send("AcquireTask", request, wait + 30), patience
                )
                break
            except CoppiceError as error:
                if error.reason != "worker_not_registered":
                    raise
                self._registered = False
        if not answer.HasField("lease"):
            return None
        task = Task(decode(answer.lease), self.connection, self._outbox)
        with self._holding:
            self._held = [*(each for each in self._held if not each.ended), task]
        return task

    def drain(self) -> None:
        """From now on `acquire` fails, on any thread. Tasks in hand can still be answered."""
        self._polls.close()

    def close(self) -> None:
        """Gives back the tasks in hand. An answer that still comes is left in the outbox."""
        self.drain()
        billed = self._offer.role != "verify"
        unanswered = self._open_tasks()
        for task in unanswered:
            task.unwanted = True
        with contextlib.suppress(CoppiceError):
            for task in unanswered:
                self._once("ReleaseTask", lease_token=task.lease.token, maybe_billed=billed)
            self._once("DeregisterWorker", worker=self._id)
        self.connection.close()

    def _open_tasks(self) -> list[Task]:
        return [task for task in self._held if not task.ended]

    def _registration(self) -> dict[str, Any]:
        own = self._offer
        offer = {
            "role": own.role,
            "names": own.name,
            "labels": own.labels,
            "problems": own.problems,
        }
        return {"worker": self._id, "offer": offer, "slots": own.slots, "lease_ttl": own.lease_ttl}

    def _register(self, patience: float | None) -> None:
        with self._registering:
            if not self._registered:
                # First, so that no task is done again whose answer lies there.
                self._leftovers.deliver_leftovers(patience)
                request = encode("RegisterWorkerRequest", self._registration())
                self._polls.retry(lambda: self._polls.send("RegisterWorker", request), patience)
                self._registered = True

    def _once(self, method: str, **fields: Any) -> Any:
        request = encode(f"{method}Request", fields)
        send = self.connection.send
        return self.connection.retry(lambda: send(method, request, _SHORT_CALL_SECONDS), patience=0)

    def _beat(self) -> None:
        interval = pause = min(self._offer.lease_ttl / 3, 10.0)
        while not self.connection.closed.wait(pause):
            tasks = {task.lease.token: task for task in self._open_tasks()}
            pause = interval
            if not tasks:
                continue
            try:
                answer = self._once("Heartbeat", worker=self._id, lease_tokens=list(tasks))
                for token in answer.unwanted_tokens:
                    tasks[token].unwanted = True
                if answer.register_again and not self.draining:
                    self._once("RegisterWorker", **self._registration())
            except UnavailableError:
                self.connection.await_daemon(interval)
                pause = 0.1
            except CoppiceError as error:
                log.debug("a heartbeat was refused: %s", error)

"""Calls to one daemon, with request ids, retries and paging.

A call is named by the class of its answer: `call(GetSummaryResponse, problem="p")`.
"""

import contextlib
import logging
import math
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import grpc

from coppice._decode import decode
from coppice._encode import encode
from coppice._endpoint import Endpoint
from coppice._errors import BadTokenError, CoppiceError, ForbiddenError, UnavailableError
from coppice._message import Message
from coppice._schema import METHODS, Wire, wire_class
from coppice.messages import ErrorReason

log = logging.getLogger("coppice")
T = TypeVar("T")
Answer = TypeVar("Answer", bound=Message)

_CALL_SECONDS = 120.0
_PAGE_SIZE = 1000
_REFUSALS: dict[str, type[CoppiceError]] = {"BAD_TOKEN": BadTokenError, "FORBIDDEN": ForbiddenError}
_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", 64 << 20),
    # A proxy set for the web would be asked for localhost too.
    ("grpc.enable_http_proxy", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
]


class Connection:
    """Safe to share between threads. `patience` is how many seconds a call is tried again for."""

    def __init__(self, endpoint: Endpoint, patience: float = math.inf) -> None:
        self.endpoint = endpoint
        self.server = endpoint.server
        self.patience = patience
        self.closed = threading.Event()
        self._channel = endpoint.dial(_CHANNEL_OPTIONS)

    def close(self) -> None:
        """Calls in flight, on any thread, end with a CoppiceError."""
        self.closed.set()
        self._channel.close()

    def call(self, answer: type[Answer], /, **fields: Any) -> Answer:
        method = answer.__name__.removesuffix("Response")
        if "request_id" in METHODS[method].input_type.fields_by_name:
            fields.setdefault("request_id", str(uuid.uuid4()))
        request = encode(f"{method}Request", fields)
        return cast(Answer, decode(self.retry(lambda: self.send(method, request))))

    def pages(self, answer: type[Answer], /, **fields: Any) -> Iterator[Answer]:
        fields.setdefault("page_size", _PAGE_SIZE)
        while True:
            page = self.call(answer, **fields)
            yield page
            fields["page_token"] = cast(Any, page).next_page_token
            if not fields["page_token"]:
                return

    def download(self, method: str, /, **fields: Any) -> bytes:
        request = encode(f"{method}Request", fields)
        return self.retry(lambda: b"".join(part.data for part in self.send(method, request, None)))

    def send(self, method: str, request: Wire, timeout: float | None = _CALL_SECONDS) -> Wire:
        """One attempt, with gRPC's own errors: `retry` turns those into ours."""
        described = METHODS[method]
        shape = (described.client_streaming, described.server_streaming)
        make = getattr(self._channel, "_".join("stream" if each else "unary" for each in shape))
        return make(
            f"/{described.containing_service.full_name}/{method}",
            lambda message: message.SerializeToString(),
            wire_class(described.output_type.name).FromString,
        )(request, timeout=timeout, metadata=self.endpoint.metadata)

    def retry(self, attempt: Callable[[], T], patience: float | None = None) -> T:
        patience = self.patience if patience is None else patience
        give_up = None
        pause = 0.02
        while True:
            try:
                return attempt()
            except (grpc.RpcError, ValueError) as failure:
                if self.closed.is_set():
                    raise CoppiceError(f"the connection to {self.server} was closed") from None
                if not isinstance(failure, grpc.RpcError):
                    raise
                error = _translate(failure, self.server)
            first = give_up is None
            give_up = give_up or time.monotonic() + patience
            if not isinstance(error, UnavailableError) or time.monotonic() >= give_up:
                raise error
            if first:
                log.info("trying again: %s", error)
            self.closed.wait(pause)
            pause = min(2 * pause, 1.0)
            self.await_daemon(min(1.0, give_up - time.monotonic()))

    def await_daemon(self, seconds: float) -> None:
        """Only a call that waits makes gRPC reconnect promptly."""
        with contextlib.suppress(grpc.RpcError, ValueError):
            check: Any = self._channel.unary_unary("/grpc.health.v1.Health/Check")
            check(b"", timeout=max(seconds, 0.0), wait_for_ready=True)


def _translate(failure: Any, server: str) -> CoppiceError:
    code, details = failure.code(), failure.details()
    if word := dict(failure.trailing_metadata() or ()).get("coppice-reason"):
        usual = UnavailableError if code == grpc.StatusCode.UNAVAILABLE else CoppiceError
        return _REFUSALS.get(word, usual)(details, cast(ErrorReason, word.lower()))
    if code == grpc.StatusCode.RESOURCE_EXHAUSTED:
        return CoppiceError(details, "too_large")
    if code == grpc.StatusCode.UNIMPLEMENTED:
        return CoppiceError(f"the server at {server} lacks this call: is it an older Coppice?")
    return UnavailableError(f"no daemon answers at {server} ({details})")

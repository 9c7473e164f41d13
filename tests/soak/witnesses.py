"""Clients that share no code with Coppice, and note all that the daemon acknowledges to them."""

import hashlib
import itertools
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import grpc
from cluster import LEASE_TTL, SERVER
from google.protobuf import json_format, message_factory
from harness import program
from stranger import METHODS

PASSING = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED)
OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 200),
    ("grpc.use_local_subchannel_pool", 1),
]
# The limit only keeps a broken soak from hanging.
PATIENCE = 180
PAUSE = 0.1


class Caller:
    def __init__(self, cluster, token):
        authority = grpc.ssl_channel_credentials(cluster.tls.ca.read_bytes())
        self.channel = grpc.secure_channel(SERVER, authority, OPTIONS)
        self.metadata = [("authorization", f"Bearer {cluster.tokens[token]}")]
        self.retries = 0

    def once(self, name, timeout, **fields):
        method = METHODS[name]
        request, response = map(
            message_factory.GetMessageClass, (method.input_type, method.output_type)
        )
        shape = self.channel.unary_stream if method.server_streaming else self.channel.unary_unary
        path = f"/{method.containing_service.full_name}/{name}"
        send = shape(path, request.SerializeToString, response.FromString)
        message = json_format.ParseDict(fields, request())
        return send(message, timeout=timeout, metadata=self.metadata, wait_for_ready=True)

    def __call__(self, name, **fields):
        """Sends the same request until it is answered."""
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return self.once(name, 5, **fields)
            except grpc.RpcError as error:
                if error.code() not in PASSING or time.monotonic() > deadline:
                    raise
                self.retries += 1
                time.sleep(0.02)


def trace(event):
    return [event.cursor, hashlib.sha256(str(event).encode()).hexdigest()[:16]]


class Witnesses:
    """An owner, a generator and a verifier for the problem `outside`, and a follower of all."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.candidates, self.verdicts, self.events = [], [], []
        self.callers, self.refusals = [], []
        self.resumptions = 0
        self.numbers = itertools.count(2)
        self.writing, self.reading = threading.Event(), threading.Event()
        self.writing.set()
        self.reading.set()
        pool = ThreadPoolExecutor(4)
        self.writers = [pool.submit(self.persist, job) for job in (self.submit, self.generate)]
        self.readers = [pool.submit(self.persist, job) for job in (self.verify, self.follow)]

    def persist(self, job):
        """A sound daemon refuses them nothing. If it does, that is noted and the soak goes on."""
        for _ in range(100):
            try:
                return job()
            except grpc.RpcError as error:
                self.refusals.append(f"{job.__name__}: {error.code().name}, {error.details()}")
                time.sleep(1)
        raise AssertionError(self.refusals[-1])

    def assert_alive(self):
        for thread in self.writers + self.readers:
            if thread.done():
                thread.result()

    def stop_writing(self):
        self.writing.clear()
        for thread in self.writers:
            thread.result()

    def stop_reading(self):
        self.reading.clear()
        for thread in self.readers:
            thread.result()

    def caller(self, token):
        self.callers.append(caller := Caller(self.cluster, token))
        return caller

    def submit(self):
        call, sent = self.caller("owner"), []
        while self.writing.is_set():
            x = next(self.numbers)
            sent.append((x, str(uuid.uuid4())))
            # An old request comes again, as from a client that never heard the answer.
            for number, request_id in [sent[-1], *(sent[-20:][:1] if x % 5 == 0 else [])]:
                fields = {"problem": "outside", "content": program(number)}
                added = call("SubmitCandidate", request_id=request_id, **fields).candidate
                self.candidates.append({"x": number, "id": added.id})
            time.sleep(2 * PAUSE)

    def generate(self):
        call, sent = self.caller("outside"), []
        for lease in self.leases(call, "ROLE_GENERATE", self.writing):
            x = next(self.numbers)
            usage = {"input_tokens": x % 89, "output_tokens": x % 13, "cost_usd": x % 7 / 64}
            sent.append((x, lease.token, usage))
            for number, token, spent in [sent[-1], *(sent[-20:][:1] if x % 5 == 0 else [])]:
                proposal = {"content": program(number)}
                answer = call("ReportResult", lease_token=token, proposal=proposal, usage=spent)
                self.candidates.append({"x": number, "id": answer.candidate_id, **spent})
            time.sleep(PAUSE)

    def verify(self):
        """As the only verifier, and with one slot, it always gives a candidate's first verdict."""
        call = self.caller("outside")
        for lease in self.leases(call, "ROLE_VERIFY", self.reading):
            x = float(lease.verification.content.split("x = ")[1].split()[0])
            verdict = {"metrics": {"score": x}, "feedback": str(uuid.uuid4())}
            answer = call("ReportResult", lease_token=lease.token, verdict=verdict)
            self.verdicts.append({"id": answer.candidate_id, "feedback": verdict["feedback"]})

    def leases(self, call, role, going):
        worker = {"name": f"outside-{role}", "instance": "1"}
        request_id = str(uuid.uuid4())
        while going.is_set():
            try:
                answer = call("AcquireTask", worker=worker, request_id=request_id, wait="1s")
            except grpc.RpcError as error:
                if ("coppice-reason", "WORKER_NOT_REGISTERED") not in error.trailing_metadata():
                    raise
                offer = {"role": role, "names": ["outside"]}
                call("RegisterWorker", worker=worker, offer=offer, lease_ttl=f"{LEASE_TTL}s")
                continue
            if answer.HasField("lease"):
                request_id = str(uuid.uuid4())
                yield answer.lease
        call("DeregisterWorker", worker=worker)

    def follow(self):
        call = self.caller("reader")
        while self.reading.is_set():
            cursor = self.events[-1][0] if self.events else 0
            try:
                for item in call.once("StreamEvents", 3, after_cursor=cursor, follow=True):
                    self.events.append(trace(item.event))
            except grpc.RpcError as error:
                if error.code() not in PASSING:
                    raise
            self.resumptions += 1
            time.sleep(0.02)

"""A client made from the protos alone, as someone would who has never seen the C++."""

import importlib
import sys
import tempfile
import uuid

import grpc
from google.protobuf import descriptor_pool, json_format, message_factory
from grpc_tools import protoc
from harness import ROOT

with tempfile.TemporaryDirectory() as generated:
    protos = [str(path) for path in (ROOT / "proto/coppice/v1").glob("*.proto")]
    includes = [f"-I{ROOT}/proto", f"-I{protoc.__file__.removesuffix('protoc.py')}_proto"]
    assert protoc.main(["protoc", *includes, f"--python_out={generated}", *protos]) == 0
    sys.path.append(generated)
    for module in ("admin_service", "search_service", "view_service", "worker_service"):
        importlib.import_module(f"coppice.v1.{module}_pb2")

METHODS = {
    method.name: method
    for service in ("AdminService", "SearchService", "ViewService", "WorkerService")
    for method in descriptor_pool.Default().FindServiceByName(f"coppice.v1.{service}").methods
}


class Api:
    """Each RPC is a method that takes its request's fields, or for a stream a list of them."""

    def __init__(self, address, token=None):
        self.metadata = [("authorization", f"Bearer {token}")] if token else []
        self.channel = grpc.insecure_channel(address, [("grpc.max_reconnect_backoff_ms", 200)])

    def __getattr__(self, name):
        method = METHODS[name]
        request, response = map(
            message_factory.GetMessageClass, (method.input_type, method.output_type)
        )
        shape = [
            "stream" if s else "unary" for s in (method.client_streaming, method.server_streaming)
        ]
        send = getattr(self.channel, "_".join(shape))(
            f"/{method.containing_service.full_name}/{name}",
            lambda fields: json_format.ParseDict(fields, request()).SerializeToString(),
            response.FromString,
        )
        return lambda stream=None, **fields: send(
            fields if stream is None else iter(stream),
            timeout=120,
            wait_for_ready=True,
            metadata=self.metadata,
        )

    def reason(self, name, *stream, **fields):
        """Why the call fails."""
        reason = self.outcome(name, *stream, **fields)
        assert reason != "OK", f"{name} did not fail"
        return reason

    def outcome(self, name, *stream, **fields):
        try:
            answer = getattr(self, name)(*stream, **fields)
            if METHODS[name].server_streaming:
                list(answer)
        except grpc.RpcError as error:
            return dict(error.trailing_metadata())["coppice-reason"]
        return "OK"

    def submit(self, name="p", files=None, **settings):
        """By default a problem that outside workers named `mine` do all of."""
        usual = {"name": name, "statement": "Raise x.", "stages": [{"worker": "mine"}]}
        usual |= {"generators": [{"worker": "mine"}], "candidate": {"suffix": ".py"}}
        return self.SubmitProblem(problem=usual | settings, inline_files=files or {})

    def worker(self, role, **settings):
        return Worker(self, role, settings)


class Worker:
    def __init__(self, api, role, settings):
        self.api = api
        self.id = {"name": str(uuid.uuid4()), "instance": "1"}
        api.RegisterWorker(worker=self.id, offer={"role": role, "names": ["mine"]}, **settings)

    def acquire(self):
        answer = self.api.AcquireTask(worker=self.id, request_id=str(uuid.uuid4()), wait="60s")
        assert answer.HasField("lease")
        return answer.lease

    def report(self, lease, **result):
        return self.api.ReportResult(lease_token=lease.token, **result).candidate_id

    def propose(self, content, **more):
        return self.report(self.acquire(), proposal={"content": content, **more})

    def score(self, **more):
        """Gives the next candidate, `x = N`, the score N."""
        lease = self.acquire()
        score = float(lease.verification.content.split()[-1])
        return self.report(lease, verdict={"metrics": {"score": score}, **more})

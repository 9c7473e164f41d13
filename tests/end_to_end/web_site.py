"""A plain HTTP client for the daemon."""

import contextlib
import http.client
import json
from urllib.parse import urlsplit

JSON = {"Content-Type": "application/json"}


class Site:
    def __init__(self, url):
        self.host, self.root = urlsplit(url).netloc, urlsplit(url).path

    def open(self, route, method="GET", body=None, headers=None):
        connection = http.client.HTTPConnection(self.host, timeout=120)
        # A refusal can come, and the connection close, before the body has gone out.
        with contextlib.suppress(ConnectionError):
            connection.request(method, self.root + route, body, headers or {})
        return connection.getresponse()

    def get(self, route, status=200, **headers):
        with self.open(f"api/v1/{route}", headers=headers) as response:
            assert response.status == status
            return json.loads(response.read() or "null")

    def post(self, name, fields, status=200, **headers):
        with self.open(f"api/v1/{name}", "POST", json.dumps(fields), JSON | headers) as response:
            assert response.status == status
            return json.loads(response.read())

    def submit(self, name="p", **settings):
        problem = {"name": name, "statement": "Raise x.", "stages": [{"worker": "mine"}]}
        return self.post("SubmitProblem", {"problem": problem | settings})

    def add(self, x):
        fields = {"problem": "p", "content": f"x = {x}", "imported": {"metrics": {"score": x}}}
        self.post("SubmitCandidate", fields)


def serve(coppice, *words):
    daemon = coppice.serve("--http", "127.0.0.1:0", *words)
    return Site(f"http://{daemon.said(r'HTTP on ([0-9.:]+)')[1]}/")


def dashboard(process):
    return Site(process.said(r"dashboard +(http\S+)\n")[1])

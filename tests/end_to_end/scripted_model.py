"""A chat server on loopback that answers from a script."""

import json
import re
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from harness import program


def fenced(text):
    return f"```python\n{text}```\n"


def refusal(status, headers=None, **error):
    return status, headers or {}, {"error": error}


def completion(text, finish="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish}
    return 200, {}, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}


def tool(name, **arguments):
    call = {"id": "1", "function": {"name": name, "arguments": json.dumps(arguments)}}
    status, headers, body = completion(None, "tool_calls")
    body["choices"][0]["message"]["tool_calls"] = [call]
    return status, headers, body


def shown(prompt):
    """The candidates of a comparison, by letter."""
    return dict(re.findall(r"# Candidate (\w)\n\n<data-.*?>\n(.*?)</data-", prompt, re.S))


def prefer(prompt, merit, criticism=""):
    candidates = shown(prompt)
    best = max(candidates, key=lambda letter: merit(candidates[letter]))
    return json.dumps({"reason": "it has merit", "criticism": criticism, "choice": best})


def framed(event):
    if isinstance(event, bytes):
        return event
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        is_form = self.headers.get_content_type() == "application/x-www-form-urlencoded"
        request = dict(parse_qsl(self.body.decode())) if is_form else json.loads(self.body)
        respond = self.embedding if self.path.endswith("/embeddings") else self.chat
        status, headers, body = respond(request)
        if isinstance(body, Iterator):
            headers, parts = headers | {"Content-Type": "text/event-stream"}, map(framed, body)
        else:
            parts = [json.dumps(body).encode()]
            headers = headers | {"Content-Type": "application/json"}
            headers |= {"Content-Length": len(parts[0])}
        try:
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for part in parts:
                self.wfile.write(part)
        except ConnectionError:
            pass

    def chat(self, request):
        with self.server.lock:
            self.server.requests.append(request)
            self.server.keys.append(self.headers["Authorization"])
            self.server.headers.append(self.headers)
            self.server.paths.append(self.path)
            self.server.bodies.append(self.body)
            number = len(self.server.requests)
        answer = self.server.script(number)
        return completion(answer) if isinstance(answer, str) else answer

    def embedding(self, request):
        answer = self.server.embed(request["input"])
        return (200, {}, {"data": [{"embedding": answer}]}) if isinstance(answer, list) else answer

    def log_message(self, *_):
        pass


class ScriptedModel(ThreadingHTTPServer):
    """`script` takes the call's number, from 1, and gives a reply's text or a whole response.
    A response whose body is an iterator is a stream of those events.

    `embed` takes a text, and gives a vector or a whole response.
    """

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/v1"
        self.lock = threading.Lock()
        self.released = threading.Event()
        self.requests, self.keys, self.headers, self.paths, self.bodies = [], [], [], [], []
        self.script = self.improve
        self.embed = None
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def improve(self, number):
        return fenced(program(number + 1))

    def hang(self, number):
        self.released.wait()
        return self.improve(number)

    def play(self, *answers):
        self.script = lambda n: answers[n - 1] if n <= len(answers) else self.improve(n)

    def prompt(self, index):
        return "\n".join(message["content"] or "" for message in self.requests[index]["messages"])

    def results(self, index):
        """What the tools have returned so far in that call's dialogue."""
        return [m["content"] for m in self.requests[index]["messages"] if m["role"] == "tool"]

    def close(self):
        self.released.set()
        self.shutdown()
        self.server_close()

"""A chat server on loopback that answers from a script."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        respond = self.embedding if self.path.endswith("/embeddings") else self.chat
        status, headers, body = respond(request)
        data = json.dumps(body).encode()
        try:
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(data)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass

    def chat(self, request):
        with self.server.lock:
            self.server.requests.append(request)
            self.server.keys.append(self.headers["Authorization"])
            self.server.headers.append(self.headers)
            self.server.paths.append(self.path)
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

    `embed` takes a text, and gives a vector or a whole response.
    """

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/v1"
        self.lock = threading.Lock()
        self.released = threading.Event()
        self.requests, self.keys, self.headers, self.paths = [], [], [], []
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

"""A chat server that gives each call an answer and a bill of its own, and notes whose it was."""

import json
import random
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import program
from scripted_model import completion, fenced

# USD per million tokens.
PRICES = {"input_price": 2, "output_price": 10}
MOST_OUTPUT_TOKENS = 200


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        bill = self.server.bill(self.headers["Authorization"].removeprefix("Bearer "))
        time.sleep(random.Random(bill["x"]).uniform(0.02, 0.3))
        _, _, body = completion(fenced(program(bill["x"])))
        body["usage"] = {
            "prompt_tokens": bill["input_tokens"],
            "completion_tokens": bill["output_tokens"],
        }
        data = json.dumps(body).encode()
        try:
            self.send_response(200)
            self.send_header("Content-Length", len(data))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass

    def log_message(self, *_):
        pass


class BillingModel(ThreadingHTTPServer):
    """A call is billed when it arrives. Each life of a worker has a key of its own."""

    def __init__(self, address):
        super().__init__((address, 0), Handler)
        self.url = f"http://{address}:{self.server_port}/v1"
        self.bills = []
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def bill(self, life):
        with self.lock:
            x = len(self.bills) + 2
            read, written = 20 + x % 47, 1 + x % (MOST_OUTPUT_TOKENS - 1)
            cost = (read * PRICES["input_price"] + written * PRICES["output_price"]) / 1e6
            usage = {"input_tokens": read, "output_tokens": written, "cost_usd": cost}
            self.bills.append({"x": x, "life": life, **usage})
            return self.bills[-1]

    def handle_error(self, *_):
        """A caller that is killed leaves half a request."""

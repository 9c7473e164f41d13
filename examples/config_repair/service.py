"""A small HTTPS service. It checks its own health before it says that it is ready.

usage: service.py CONFIG
"""

import json
import ssl
import sys
import threading
from http.client import HTTPSConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Health(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response_only(200)
        self.end_headers()


def probe(port: int, certificate: str, seconds: float) -> int:
    client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    client.check_hostname = False
    client.load_verify_locations(certificate)
    connection = HTTPSConnection("127.0.0.1", port, timeout=seconds, context=client)
    connection.request("GET", "/")
    return connection.getresponse().status


def main() -> None:
    config = json.loads(Path(sys.argv[1]).read_text())
    HTTPServer.request_queue_size = config["backlog"]
    server = HTTPServer(("127.0.0.1", 0), Health)
    if config["tls"]:
        if "key_path" not in config:
            sys.exit("TLS is on, but key_path is not set")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(config["cert_path"], config["key_path"])
        server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    probe(server.server_port, config["cert_path"], config["timeout_seconds"])
    print(server.server_port, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()

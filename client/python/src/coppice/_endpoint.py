"""Where a daemon is, and what a caller shows it."""

import contextlib
import dataclasses
import ipaddress
import os
import re
import tempfile
import urllib.parse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc

from coppice._binary import flags

UNIX = "unix:"
_Path = str | os.PathLike[str] | None


@dataclasses.dataclass(frozen=True)
class Endpoint:
    server: str
    token: str | None = dataclasses.field(default=None, repr=False)
    tls_ca: Path | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    insecure: bool = False

    def __post_init__(self) -> None:
        if (self.tls_cert is None) != (self.tls_key is None):
            raise ValueError("tls_cert and tls_key go together")
        if self.tls_cert and not self.tls_ca:
            raise ValueError("tls_cert needs tls_ca, the authority of the daemon's certificate")
        if self.token is None:
            return
        if not re.fullmatch("[!-~]+", self.token):
            raise ValueError("the token is empty, or has characters that no token has")
        if not (self.tls_ca or self.insecure or _is_local(self.server)):
            raise ValueError(
                f"the token would go to {self.server} in the clear: give tls_ca or "
                "$COPPICE_TLS_CA, or insist with insecure=True or $COPPICE_INSECURE=1"
            )

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        return (("authorization", f"Bearer {self.token}"),) if self.token else ()

    def dial(self, options: list[tuple[str, Any]]) -> grpc.Channel:
        if self.server.startswith(UNIX):
            path = urllib.parse.quote(os.path.abspath(self.server.removeprefix(UNIX)))
            return grpc.insecure_channel(UNIX + path, options)
        if self.tls_ca is None:
            return grpc.insecure_channel(self.server, options)
        pems = [_pem(file) if file else None for file in (self.tls_ca, self.tls_key, self.tls_cert)]
        return grpc.secure_channel(self.server, grpc.ssl_channel_credentials(*pems), options)

    @contextlib.contextmanager
    def as_flags(self) -> Iterator[list[str]]:
        """For the binary. The secret goes in a file, since anyone can read a command line."""
        words = flags(server=self.server, insecure=self.insecure)
        words += flags(tls_ca=self.tls_ca, tls_cert=self.tls_cert, tls_key=self.tls_key)
        if self.token is None:
            yield words
            return
        with tempfile.NamedTemporaryFile("w", prefix="coppice-token-") as file:
            print(self.token, file=file, flush=True)
            yield words + flags(token_file=file.name)


def resolve(
    server: str | None,
    *,
    token: str | None,
    token_file: _Path,
    tls_ca: _Path,
    tls_cert: _Path,
    tls_key: _Path,
    insecure: bool | None,
) -> Endpoint:
    """An argument comes before its variable, as a flag of the binary does."""
    server = server or os.environ.get("COPPICE_SERVER") or "127.0.0.1:7411"
    if token is not None and token_file is not None:
        raise ValueError("give token or token_file, not both")
    if token is None:
        file = _file(token_file, "COPPICE_TOKEN_FILE")
        token = file.read_text("utf-8", "replace") if file else os.getenv("COPPICE_TOKEN") or None
    return Endpoint(
        server,
        None if token is None else token.strip().removeprefix("\ufeff").strip(),
        _file(tls_ca, "COPPICE_TLS_CA"),
        _file(tls_cert, "COPPICE_TLS_CERT"),
        _file(tls_key, "COPPICE_TLS_KEY"),
        os.environ.get("COPPICE_INSECURE", "") not in ("", "0") if insecure is None else insecure,
    )


def _file(given: _Path, variable: str) -> Path | None:
    name = given or os.environ.get(variable)
    return Path(name).absolute() if name else None


def _pem(file: Path) -> bytes:
    """gRPC would only fail to connect, again and again."""
    if b"-----BEGIN " not in (data := file.read_bytes()):
        raise ValueError(f"{file} is no PEM file")
    return data


def _is_local(server: str) -> bool:
    if server.startswith(UNIX):
        return True
    host = (server.rpartition(":")[0] or server).strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"

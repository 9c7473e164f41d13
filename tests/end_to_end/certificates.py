"""Makes a throwaway authority with openssl, and a server's and a client's certificate from it."""

import subprocess
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path


@dataclass(frozen=True)
class Certificates:
    ca: Path
    cert: Path
    key: Path
    client_cert: Path
    client_key: Path


def alternative_name(host):
    try:
        return f"IP:{ip_address(host)}"
    except ValueError:
        return f"DNS:{host}"


def issue(folder, name, *extensions, signed=True):
    cert, key = folder / f"{name}.pem", folder / f"{name}.key"
    argv = ["openssl", "req", "-x509", "-config", "/dev/null", "-days", "7", "-nodes"]
    argv += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
    argv += ["-subj", f"/CN=test {name}", "-out", cert, "-keyout", key]
    if signed:
        argv += ["-CA", folder / "ca.pem", "-CAkey", folder / "ca.key"]
    for extension in extensions:
        argv += ["-addext", extension]
    subprocess.run(argv, check=True, capture_output=True)
    return cert, key


def make(folder, hosts=("localhost", "127.0.0.1")):
    """Each folder gets an authority of its own, so a second one plays the stranger."""
    folder = Path(folder).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    authority = "basicConstraints=critical,CA:TRUE", "keyUsage=critical,keyCertSign"
    ca, _ = issue(folder, "ca", *authority, signed=False)
    leaf = "basicConstraints=critical,CA:FALSE", "keyUsage=critical,digitalSignature"
    names = "subjectAltName=" + ",".join(map(alternative_name, hosts))
    server = issue(folder, "server", *leaf, "extendedKeyUsage=serverAuth", names)
    client = issue(folder, "client", *leaf, "extendedKeyUsage=clientAuth")
    return Certificates(ca, *server, *client)

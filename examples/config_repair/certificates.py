"""Makes the folder certs/, with one certificate that has expired and one that has not."""

import subprocess
from pathlib import Path

DATES = {
    "2019": "-startdate 20190101000000Z -enddate 20200101000000Z",
    "current": "-days 30",
}
AUTHORITY = """\
[ca]
default_ca = own
[own]
database = issued.txt
new_certs_dir = .
rand_serial = yes
default_md = sha256
policy = names
[names]
commonName = supplied
[req]
distinguished_name = names
"""


def openssl(words: str, check: bool = True) -> bool:
    done = subprocess.run(["openssl", *words.split()], capture_output=True, check=check)
    return done.returncode == 0


def make() -> None:
    Path("certs").mkdir()
    Path("authority.cnf").write_text(AUTHORITY)
    Path("issued.txt").touch()
    for name, dates in DATES.items():
        openssl(
            "req -config authority.cnf -new -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
            f" -subj /CN={name} -keyout certs/{name}.key -out request.pem"
        )
        openssl(
            f"ca -config authority.cnf -batch -selfsign -notext {dates}"
            f" -keyfile certs/{name}.key -in request.pem -out certs/{name}.pem"
        )


def in_date() -> Path:
    found = Path("certs").glob("*.pem")
    return next(path for path in found if openssl(f"x509 -checkend 0 -in {path}", check=False))

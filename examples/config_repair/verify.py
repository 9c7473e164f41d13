"""Starts the service with a configuration, and calls it over TLS.

usage: verify.py precise|vague CONFIG
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import certificates
from service import probe


def start(config: str) -> str | None:
    """Returns the service's last words, if it did not come up."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "service.py", config], stdin=pipe, stdout=pipe, stderr=pipe, text=True
    ) as service:
        assert service.stdout is not None
        if port := service.stdout.readline():
            status = probe(int(port), str(certificates.in_date()), 5)
            return None if status == 200 else f"the service answered with status {status}"
        return service.communicate()[1].splitlines()[-1]


def suggest(error: str, config: str) -> str:
    if "has expired" in error:
        return f"set cert_path to {certificates.in_date()}"
    if "key_path" in error or "KEY_VALUES_MISMATCH" in error:
        certificate = json.loads(Path(config).read_text()).get("cert_path", certificates.in_date())
        return f"set key_path to {Path(certificate).with_suffix('.key')}"
    return ""


def main() -> None:
    manner, config = sys.argv[1:]
    certificates.make()
    result: dict[str, object]
    if (error := start(config)) is None:
        result = {"score": 1}
    elif manner == "vague":
        result = {"valid": False, "feedback": "the service did not come up"}
    else:
        result = {"valid": False, "feedback": error, "suggestion": suggest(error, config)}
    Path(os.environ["COPPICE_RESULT"]).write_text(json.dumps(result))


if __name__ == "__main__":
    main()

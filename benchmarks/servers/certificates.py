"""A throwaway certificate authority, so that tools can verify TLS as they would on the web."""

import subprocess
from pathlib import Path

from benchmarks.install import need_program


def issue(folder: Path, address: str) -> Path:
    """Write `server.pem` and `server.key` for an IP address, and return the authority's certificate."""
    _certificate(folder, "ca", "-addext", "keyUsage=critical,keyCertSign")
    _certificate(
        folder,
        "server",
        *("-CA", "ca.pem", "-CAkey", "ca.key"),
        *("-addext", "basicConstraints=critical,CA:FALSE"),
        *("-addext", f"subjectAltName=IP:{address}"),
    )
    return folder / "ca.pem"


def _certificate(folder: Path, name: str, *options: str) -> None:
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
    certificate = ["-x509", "-days", "2", "-subj", f"/CN=benchmark {name}", "-out", f"{name}.pem"]
    command = [need_program("openssl"), "req", *key, *certificate, *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)

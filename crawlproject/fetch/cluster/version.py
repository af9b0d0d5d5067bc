"""What a worker and its coordinator must have in common."""

import hashlib
from pathlib import Path

import crawlproject

# What workers run. A user's settings and spiders may differ.
_SHARED = ("fetch/*.py", "fetch/cluster/*.py", "parse/*.py", "policy/*.py", "errors.py", "files.py")


def _digest() -> str:
    root = Path(crawlproject.__file__).parent
    digest = hashlib.sha256()
    for pattern in _SHARED:
        for path in sorted(root.glob(pattern), key=lambda it: it.name):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:10]


VERSION = f"{crawlproject.__version__}+{_digest()}"

"""Builds a site into the user's cache, unless it is there from the same sources."""

import fcntl
import hashlib
import os
import random
import shutil
import struct
import subprocess
import sys
import zlib
from collections.abc import Mapping
from pathlib import Path

from tests.generators.recipes import RECIPES, Recipe

SOURCES = Path(__file__).parent / "sources"
CACHE = Path.home() / ".cache" / "crawlproject" / "generators"
QUIET = {"NEXT_TELEMETRY_DISABLED": "1", "ASTRO_TELEMETRY_DISABLED": "1", "NO_UPDATE_NOTIFIER": "1"}
_INSTALLED = {"node_modules", "venv", "installed"}


def build(name: str, more: Mapping[str, str] | None = None) -> Path:
    """The folder of the built site. `more` adds or replaces sources by path, in a build of its own."""
    recipe = RECIPES[name]
    files = _sources(recipe) | {path: text.encode() for path, text in (more or {}).items()}
    folder = CACHE / (f"{name}-extended" if more else name)
    digest = hashlib.sha256(repr((recipe, sorted(files.items()))).encode()).hexdigest()
    if not _holds(folder / "built", digest.encode()):
        folder.mkdir(parents=True, exist_ok=True)
        # One lock for all sites, since a single build takes every core.
        with open(CACHE / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not _holds(folder / "built", digest.encode()):
                _rebuild(recipe, files, folder)
                (folder / "built").write_text(digest)
    return folder / recipe.output


def _holds(path: Path, content: bytes) -> bool:
    return path.exists() and path.read_bytes() == content


def _sources(recipe: Recipe) -> dict[str, bytes]:
    top = SOURCES / recipe.source
    files = {path.relative_to(top).as_posix(): path.read_bytes() for path in top.rglob("*") if path.is_file()}
    return files | {recipe.image: _noise_png(120, 90)}


def _rebuild(recipe: Recipe, files: dict[str, bytes], folder: Path) -> None:
    installed = _holds(folder / "installed", files[recipe.manifest])
    for old in folder.iterdir():
        if not (installed and old.name in _INSTALLED):
            shutil.rmtree(old) if old.is_dir() else old.unlink()
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    if not installed:
        _run(recipe.install, recipe, folder)
        (folder / "installed").write_bytes(files[recipe.manifest])
    _run(recipe.build, recipe, folder)


def _run(command: str, recipe: Recipe, folder: Path) -> None:
    env = os.environ | QUIET | recipe.env | {"PYTHON": sys.executable}
    done = subprocess.run(["nice", "sh", "-c", command], cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"`{command}` failed in {folder}:\n{done.stdout}{done.stderr}")


def _noise_png(width: int, height: int) -> bytes:
    """Noise does not compress, so the image is too large for a bundler to inline."""
    noise = random.Random(0)
    rows = b"".join(b"\0" + noise.randbytes(3 * width) for _ in range(height))
    chunks = [
        b"IHDR" + struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(rows),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(it) - 4) + it + struct.pack(">I", zlib.crc32(it)) for it in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)

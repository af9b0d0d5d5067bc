"""Time the crawler beside its peers, on sites served on loopback. See `python -m benchmarks --help`."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


class BenchmarkError(Exception):
    """A scenario cannot go on. The message says why, and is shown without a traceback."""

"""A worker process. It ends when its channel does, so it never outlives the command."""

import gc
import importlib
import os
import pickle
import socket
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

HEADER = struct.Struct("!Q")


def main(channel: socket.socket, module: str) -> None:
    if sys.platform == "linux":
        with suppress(OSError):  # a sandbox may forbid it
            # Otherwise each job that wakes a worker takes the core from the crawl, which feeds them all.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    gc.set_threshold(50_000)
    importlib.import_module(module)
    gc.freeze()
    channel.sendall(HEADER.pack(0))  # ready
    source, context = channel.makefile("rb", buffering=1 << 16), None
    while True:
        new_context, calls = pickle.load(source)
        context = new_context or context
        reply = pickle.dumps([_outcome(context, *call) for call in calls], pickle.HIGHEST_PROTOCOL)
        del calls  # or their bodies would stay while the next ones are read
        channel.sendall(HEADER.pack(len(reply)) + reply)


def _outcome(
    context: object, function: Callable[[Any, Any], Any], argument: object
) -> tuple[object, Exception | None]:
    try:
        return function(context, argument), None
    except Exception as error:
        return None, error


if __name__ == "__main__":
    with suppress(EOFError, pickle.UnpicklingError, OSError):
        main(socket.socket(fileno=int(sys.argv[1])), sys.argv[2])
    os._exit(0)

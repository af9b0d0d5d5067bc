"""The worker process. It ends when its input does, so it never outlives the crawl."""

import gc
import os
import pickle
import struct
import sys
from contextlib import suppress

HEADER = struct.Struct("!Q")


def main() -> None:
    gc.set_threshold(50_000)
    import crawlproject.parse.jobs  # noqa: F401  (so that the freeze covers it)

    gc.freeze()
    context = None
    source = open(sys.stdin.fileno(), "rb", buffering=1 << 16)  # noqa: SIM115
    sink = open(sys.stdout.fileno(), "wb", buffering=1 << 16)  # noqa: SIM115
    while True:
        new_context, function, argument = pickle.load(source)
        context = new_context or context
        try:
            reply = pickle.dumps((function(context, argument), None), pickle.HIGHEST_PROTOCOL)
        except Exception as error:
            reply = pickle.dumps((None, error))
        # Each answer is sent alone, so that the crawl knows which job a lost worker was on.
        sink.write(HEADER.pack(len(reply)) + reply)
        sink.flush()


if __name__ == "__main__":
    with suppress(EOFError, pickle.UnpicklingError, OSError):
        main()
    os._exit(0)

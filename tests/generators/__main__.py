"""python -m tests.generators [--serve] [NAME...]"""

import argparse
import signal
from contextlib import ExitStack, suppress

from tests.generators import NAMES, build, serve

parser = argparse.ArgumentParser(description="Builds the sites of the generators, or all of them.")
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
parser.add_argument("--serve", action="store_true", help="serve them on loopback until Ctrl-C")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"no such generator: {', '.join(sorted(unknown))}")

signal.signal(signal.SIGTERM, signal.default_int_handler)
with ExitStack() as servers, suppress(KeyboardInterrupt):
    for name in arguments.names or NAMES:
        print(name, servers.enter_context(serve(name)) if arguments.serve else build(name), flush=True)
    if arguments.serve:
        signal.pause()

"""Many hosts with pages of a real size, for the hub of `benchmarks.namespaces`. Prints its URL."""

import signal
from dataclasses import dataclass

from benchmarks.namespaces import SITE_SUBNET
from benchmarks.servers import generated
from benchmarks.servers.pages import Page, Web

PAGE_BYTES = 30_000
DELAY_MS = 50


@dataclass(frozen=True)
class WideWeb(Web):
    def page(self, address: str, port: int, path: str) -> Page | None:
        page = super().page(address, port, path)
        # A comment fills the link, and takes little of the CPU that all the workers here must share.
        return page and Page((page.html + b"<!--").ljust(PAGE_BYTES - 3, b".") + b"-->")

    def _address(self, number: int) -> str:
        return f"{SITE_SUBNET}.{1 + number % self.hosts}"


SITE = WideWeb(pages=10_000, hosts=64)

if __name__ == "__main__":
    with generated.serve(SITE, DELAY_MS) as server:
        print(server.url, flush=True)
        signal.pause()

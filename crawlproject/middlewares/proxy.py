"""Scrapy's proxy middleware, reading an address without a scheme as curl does."""

from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware


class ProxyMiddleware(HttpProxyMiddleware):
    def _get_proxy(self, url: str, orig_type: str) -> tuple[bytes | None, str]:
        # Scrapy would take `https_proxy=host:3128` for a proxy that speaks TLS itself.
        return super()._get_proxy(url, "http")

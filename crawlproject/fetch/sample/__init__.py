"""A small built-in site, answered in this process, for a first try and for the contracts."""

import hashlib
from importlib.resources import files

from crawlproject.fetch.exchange import Exchange, HttpRequest
from crawlproject.policy import media, urls

START = "https://sample.example/"


def exchange_for(request: HttpRequest) -> Exchange:
    path = urls.path_of(request.url)[1:]
    if not path or path.endswith("/"):
        path += "index.html"
    file = files(__package__).joinpath("site", *path.split("/"))
    if not file.is_file():
        return Exchange(request, 404)
    body = file.read_bytes()
    etag = f'"{hashlib.sha256(body).hexdigest()[:16]}"'
    if ("If-None-Match", etag) in request.headers:
        return Exchange(request, 304)
    return Exchange(
        request,
        200,
        ((b"Content-Type", media.expected_type(path).encode()), (b"ETag", etag.encode())),
        body,
    )

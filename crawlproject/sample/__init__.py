"""A small built-in site, answered in this process, for a first try and for the contracts."""

import hashlib
from importlib.resources import files

from crawlproject.core import media, urls
from crawlproject.net.messages import Answer, Ask

START = "https://sample.example/"


def answer(ask: Ask) -> Answer:
    path = urls.path_of(ask.url)[1:]
    if not path or path.endswith("/"):
        path += "index.html"
    file = files(__package__).joinpath("site", *path.split("/"))
    if not file.is_file():
        return Answer(404, (), 0)
    body = file.read_bytes()
    etag = f'"{hashlib.sha256(body).hexdigest()[:16]}"'
    if ("If-None-Match", etag) in ask.headers:
        return Answer(304, (), 0)
    return Answer(
        200, ((b"Content-Type", media.expected_type(path).encode()), (b"ETag", etag.encode())), 0, body
    )

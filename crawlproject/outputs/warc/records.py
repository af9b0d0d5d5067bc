"""Writes exchanges as WARC records, and reads a record's index entry back."""

import base64
import hashlib
import os
import uuid
from collections.abc import Collection
from datetime import UTC, datetime
from io import BytesIO
from typing import BinaryIO

from warcio.recordloader import ArcWarcRecord, ArcWarcRecordLoader
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from crawlproject.fetch.exchange import Exchange, HttpRequest
from crawlproject.outputs.warc import messages
from crawlproject.outputs.warc.file import CHUNK, Sink, Span
from crawlproject.policy import urls
from crawlproject.store.captures import Capture, Payload

EMPTY_DIGEST = "sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ"
_VERSION = "WARC/1.1"
_SAME_PAYLOAD = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
_NOT_MODIFIED = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
_PROTOCOLS = {"HTTP/2": "h2", "HTTP/3": "h3"}

Headers = list[tuple[str, str]]
Body = bytes | BinaryIO


class _Head(StatusAndHeaders):  # type: ignore[misc]
    """An HTTP head that keeps its bytes. warcio would escape those that are not ASCII."""

    def __init__(self, head: bytes) -> None:
        self.headers_buff = head

    def compute_headers_buffer(self, header_filter: object = None) -> None:
        pass

    def __bool__(self) -> bool:
        return bool(self.headers_buff)


class RecordWriter:
    """`private` names the request headers that the user gave."""

    def __init__(self, sink: Sink, private: Collection[str]) -> None:
        self._warcio = WARCWriter(sink, gzip=False, warc_version=_VERSION)
        self._sink, self._private = sink, private
        self._info: Headers = []

    def write_info(self, filename: str, info: dict[str, str]) -> None:
        record = self._warcio.create_warcinfo_record(filename, {"format": "WARC File Format 1.1", **info})
        self._warcio.write_record(record)
        self._info = [("WARC-Warcinfo-ID", record.rec_headers.get_header("WARC-Record-ID"))]

    def write_failure(self, request: HttpRequest, started: float, cause: str) -> None:
        """A request that got no response."""
        common = self._write_request(request, started)
        self._write(
            "metadata", common, b"", messages.fields([(b"fetch-error", cause.encode(errors="replace"))])
        )

    def write_exchange(self, exchange: Exchange, body: Body, earlier: Capture | None) -> Capture | None:
        """`earlier` holds the payload that a 304 confirms, or else the one that this URL gave last."""
        common = self._write_request(exchange.request, exchange.started)
        if protocol := _PROTOCOLS.get(exchange.protocol[:6]):
            common.append(("WARC-Protocol", protocol))
        is_partial = exchange.request.method == "HEAD" or bool(exchange.wire and exchange.wire.truncated)
        if exchange.status == 304 or (is_partial and earlier and exchange.status == 200):
            # A replay would show this empty response in place of the page, so its head is kept aside.
            head = b"http-status: %d\r\n" % exchange.status + messages.response_fields(exchange)
            self._write("metadata", common, b"", head)
            if exchange.status != 304 or earlier is None:
                return None
            return self._capture("revisit", common + _reference(earlier, _NOT_MODIFIED), None)
        digest = _digest(b"", body)
        if earlier and earlier.digest == digest and exchange.status == 200:
            return self._capture("revisit", common + _reference(earlier, _SAME_PAYLOAD), exchange)
        common.append(("WARC-Payload-Digest", digest))
        if is_partial:
            common.append(("WARC-Truncated", "length"))
        return self._capture("response", common, exchange, body)

    def _write_request(self, request: HttpRequest, started: float) -> Headers:
        """Returns the headers that tie other records to it."""
        moment = datetime.fromtimestamp(started, UTC) if started else datetime.now(UTC)
        date = moment.isoformat(timespec="microseconds").replace("+00:00", "Z")
        common = [("WARC-Target-URI", urls.bare(request.url)), ("WARC-Date", date), *self._info]
        head = messages.request_head(request, self._private)
        record_id = self._write("request", [*common, ("WARC-Payload-Digest", EMPTY_DIGEST)], head)
        return [*common, ("WARC-Concurrent-To", record_id)]

    def _capture(self, kind: str, headers: Headers, exchange: Exchange | None, body: Body = b"") -> Capture:
        position = self._sink.position
        record_id = self._write(kind, headers, messages.response_head(exchange) if exchange else b"", body)
        return _capture(
            position,
            self._sink.position - position,
            {**dict(headers), "WARC-Type": kind, "WARC-Record-ID": record_id},
            exchange,
        )

    def _write(self, kind: str, headers: Headers, head: bytes, body: Body = b"") -> str:
        record_id = f"<urn:uuid:{uuid.uuid4()}>"
        fields = StatusAndHeaders("", [], protocol=_VERSION)
        fields.headers = [("WARC-Type", kind), ("WARC-Record-ID", record_id), *headers]
        fields.add_header("WARC-Block-Digest", _digest(head, body))
        payload = BytesIO(body) if isinstance(body, bytes) else body
        size = payload.seek(0, os.SEEK_END)
        payload.seek(0)
        content_type = WARCWriter.WARC_RECORDS[kind] if head or size else None
        self._warcio.write_record(
            ArcWarcRecord("warc", kind, fields, payload, _Head(head), content_type, size, payload_length=size)
        )
        return record_id


def capture_in(span: Span) -> Capture | None:
    """None for a record that is no response or revisit of an http(s) URL."""
    record = ArcWarcRecordLoader(verify_http=False).parse_record_stream(
        BytesIO(span.head), known_format="warc"
    )
    url = record.rec_headers.get_header("WARC-Target-URI") or ""
    if record.rec_type not in ("response", "revisit") or not url.startswith(("http://", "https://")):
        return None
    exchange = None
    if record.http_headers and (status := record.http_headers.get_statuscode()).isdecimal():
        pairs = tuple((name.encode(), value.encode()) for name, value in record.http_headers.headers)
        exchange = Exchange(HttpRequest(url), int(status), pairs)
    return _capture(span.position, span.length, dict(record.rec_headers.headers), exchange)


def _capture(position: int, length: int, headers: dict[str, str], exchange: Exchange | None) -> Capture:
    payload = Payload.TRUNCATED if "WARC-Truncated" in headers else Payload.WHOLE
    texts = (exchange.header(it) if exchange else "" for it in ("Content-Type", "ETag", "Last-Modified"))
    content_type, etag, modified = (it.encode("ascii", "replace").decode() for it in texts)
    return Capture(
        position,
        length,
        headers["WARC-Target-URI"],
        headers.get("WARC-Date", ""),
        headers.get("WARC-Record-ID", ""),
        Payload.REVISIT if headers["WARC-Type"] == "revisit" else payload,
        exchange.status if exchange else None,
        content_type.partition(";")[0].strip().lower(),
        headers.get("WARC-Payload-Digest", ""),
        etag,
        modified,
    )


def _reference(original: Capture, profile: str) -> Headers:
    return [
        ("WARC-Profile", profile),
        ("WARC-Refers-To", original.record_id),
        ("WARC-Refers-To-Target-URI", original.url),
        ("WARC-Refers-To-Date", original.date),
        ("WARC-Payload-Digest", original.digest),
    ]


def _digest(head: bytes, body: Body) -> str:
    """SHA-1 in base 32 is what indexes and replay tools compare."""
    digest = hashlib.sha1(head, usedforsecurity=False)
    if isinstance(body, bytes):
        digest.update(body)
    else:
        body.seek(0)
        while piece := body.read(CHUNK):
            digest.update(piece)
    return "sha1:" + base64.b32encode(digest.digest()).decode()

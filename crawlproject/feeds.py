"""The exporters for `-o`. With `-o -:csv` they write to a terminal, so a site's text must stay text."""

from typing import Any

from scrapy.exporters import CsvItemExporter, JsonItemExporter, JsonLinesItemExporter, XmlItemExporter
from scrapy.utils.serialize import ScrapyJSONEncoder

from crawlproject.outputs.cells import as_text, without_controls


class TextCsvExporter(CsvItemExporter):
    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        cell = super().serialize_field(field, name, value)
        return as_text(cell) if isinstance(cell, str) else cell


class TextXmlExporter(XmlItemExporter):
    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        text = super().serialize_field(field, name, value)
        return without_controls(text) if isinstance(text, str) else text


class _TextEncoder(ScrapyJSONEncoder):
    def encode(self, o: Any) -> str:
        # JSON escapes only the control characters below the space.
        return without_controls(super().encode(o), r"\u{:04x}")


class TextJsonExporter(JsonItemExporter):
    def start_exporting(self) -> None:
        self.encoder = _TextEncoder(**self._kwargs)
        super().start_exporting()


class TextJsonLinesExporter(JsonLinesItemExporter):
    def start_exporting(self) -> None:
        self.encoder = _TextEncoder(**self._kwargs)

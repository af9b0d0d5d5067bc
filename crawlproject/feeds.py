"""The exporter for `-o items.csv`."""

from typing import Any

from scrapy.exporters import CsvItemExporter

from crawlproject.outputs.cells import as_text


class TextCsvExporter(CsvItemExporter):
    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        cell = super().serialize_field(field, name, value)
        return as_text(cell) if isinstance(cell, str) else cell

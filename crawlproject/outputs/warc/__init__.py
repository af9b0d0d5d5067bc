"""The WARC file: a record of each request and response (ISO 28500:2017, WARC 1.1)."""

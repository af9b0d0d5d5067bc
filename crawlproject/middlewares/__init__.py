"""Downloader and spider middlewares, one policy a file."""

"""Pure parsers for HTML, CSS, JavaScript and sitemaps, and the worker processes that run them."""

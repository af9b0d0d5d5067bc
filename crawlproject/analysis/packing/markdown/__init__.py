"""A mirror's pages as Markdown."""

"""A crawler that gives a site's mirror, its links by level and its link graph."""

__version__ = "0.2.0"

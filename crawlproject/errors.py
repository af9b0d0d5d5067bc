"""The project's own errors. Their messages are written for the user and shown without a traceback."""


class UserError(Exception):
    """Something that the user can mend: a bad argument, a full disk, a wrong password."""


class LimitError(Exception):
    """One URL went past a stated limit. It fails, and the crawl goes on."""

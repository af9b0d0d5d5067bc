"""Keeps a site's text from running as a formula in a spreadsheet, or acting on a terminal."""

import re

# Where a spreadsheet would begin a formula. One in a language with decimal commas splits cells at ";".
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[=+@-])|^(?=[\t\r])""")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def as_text(cell: str) -> str:
    """
    >>> as_text("=1+1"), as_text("a-b")
    ("'=1+1", 'a-b')
    """
    cell = without_controls(cell)
    # The search is slow, and most text cannot match.
    return cell if cell[:1].isalnum() and ";" not in cell else _FORMULA.sub(r"\1'", cell)


def without_controls(text: str, spelling: str = r"\x{:02x}") -> str:
    r"""
    >>> print(without_controls("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    return text if text.isprintable() else _CONTROL.sub(lambda it: spelling.format(ord(it[0])), text)

"""Keeps a site's text from running as a formula in a spreadsheet."""

import re

# Where a spreadsheet would begin a formula. One in a language with decimal commas splits cells at ";".
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[=+@-])|^(?=[\t\r])""")


def as_text(cell: str) -> str:
    """
    >>> as_text("=1+1"), as_text("a-b")
    ("'=1+1", 'a-b')
    """
    # The search is slow, and most text cannot match.
    return cell if cell[:1].isalnum() and ";" not in cell else _FORMULA.sub(r"\1'", cell)

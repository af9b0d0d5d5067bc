"""Writes elements in Markdown's syntax."""

import re

from turbohtml import Element, Markdown

# The text of an element with this tag is written as it stands, without escapes.
VERBATIM = "x-verbatim"

_STYLE = Markdown(
    tables=Markdown.Tables(header="detect", cell_blocks="text"),
    document=Markdown.Document(line_break="backslash"),
    converters={
        VERBATIM: lambda element, _: element.text,
        "sup": lambda _, text: text and f"<sup>{text}</sup>",
        "sub": lambda _, text: text and f"<sub>{text}</sub>",
    },
)
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# CommonMark reads no emphasis within a word, and a search for `max_size` should find it.
_ESCAPE_IN_WORD = re.compile(r"\\_(?<=[^\W_]\\_)(?=[^\W_])")
# One emphasis that Markdown cannot express makes turbohtml write all of the page's as HTML.
_PLAIN_EMPHASIS = re.compile(
    r"<(?<![^\s(]<)(em|strong)>(?:(\w[^<*\n]*?(?<=\w))</\1>(?![*_<])|([^\s<*][^<*\n]*?(?<![\s\\]))</\1>(?!\S))"
)


def to_markdown(content: Element) -> str:
    content.tag = "div"
    content.strip_tags("span, a:not([href])")  # an empty one would leave blank lines
    markdown, text = content.to_markdown(_STYLE), content.text
    # These patterns cannot tell code from prose, so a page that quotes them is left alone.
    if "\\_" not in text:
        markdown = _ESCAPE_IN_WORD.sub("_", markdown)
    if "</em>" not in text and "</strong>" not in text:
        markdown = _PLAIN_EMPHASIS.sub(_with_asterisks, markdown)
    return _CONTROLS.sub("", markdown).removesuffix("\n\n---") + "\n"


def _with_asterisks(found: re.Match[str]) -> str:
    mark = "*" if found[1] == "em" else "**"
    return mark + (found[2] or found[3]) + mark

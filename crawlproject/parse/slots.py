"""The places in a page's markup that scripts may fill, by names that all such pages share."""

import re

_EMPTY_BOX = re.compile(rb"<(?:div|canvas|ul|section|tbody)\s([^<>]{0,300})>\s*</")
_ID_OR_CLASS = re.compile(rb"""(?<![\w-])(?:id|class)=["']?([a-zA-Z_-]+)""")
_CUSTOM_ELEMENT = re.compile(rb"</([a-z]+-[a-z-]+)>")
_DATA_ATTRIBUTE = re.compile(rb" (data-[a-z-]+)=")
_MAX_SLOTS = 200


def slots_in(body: bytes) -> list[bytes]:
    """
    >>> slots_in(b'<div id="chart7"></div><p data-file="a">text</p><my-map></my-map>')
    [b'chart', b'data-file', b'my-map']
    """
    boxes = _ID_OR_CLASS.findall(b" ".join(set(_EMPTY_BOX.findall(body))))
    return sorted({*boxes, *_CUSTOM_ELEMENT.findall(body), *_DATA_ATTRIBUTE.findall(body)})[:_MAX_SLOTS]

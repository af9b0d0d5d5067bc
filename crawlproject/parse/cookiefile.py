"""A browser's `cookies.txt`, in Netscape's format."""

import re
from http.cookiejar import Cookie

from crawlproject.errors import UserError

_HTTP_ONLY = "#HttpOnly_"
_LINE = re.compile(
    r"(\S+)\t(TRUE|FALSE)\t([^\t]+)\t(TRUE|FALSE)\t"
    r"(-?[0-9]{1,20}|)(?:\.[0-9]+)?\t([!-<>-~]+)(?:\t([^\0-\x1f]*))?",
    re.IGNORECASE,
)


def parse_cookies(text: str) -> list[Cookie]:
    """An error names the line and never shows it, since it may hold a secret."""
    cookies = []
    for number, line in enumerate(text.splitlines(), 1):
        line = line.strip().removeprefix(_HTTP_ONLY)
        if not line or line.startswith("#"):
            continue
        # Tabs often become spaces on the way through an editor or a clipboard.
        fields = line.split("\t") if "\t" in line else line.split(maxsplit=6)
        found = _LINE.fullmatch("\t".join(map(str.strip, fields)))
        if not found:
            raise UserError(
                f"line {number} is not in the cookies.txt format:"
                " domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name and value, with tabs between them"
            )
        domain, subdomains, path, secure, expiry, name, value = found.groups("")
        shared = subdomains.upper() == "TRUE"
        host = domain.lower().lstrip(".")
        if "." not in host:
            # http.cookiejar files a name without dots under this one (RFC 2965).
            host, shared = host + ".local", False
        cookies.append(
            Cookie(
                version=0,
                name=name,
                value=value,
                port=None,
                port_specified=False,
                domain="." + host if shared else host,
                domain_specified=shared,
                domain_initial_dot=shared,
                path=path,
                path_specified=True,
                secure=secure.upper() == "TRUE",
                expires=max(int(expiry or 0), 0) or None,
                discard=False,
                comment=None,
                comment_url=None,
                rest={},
            )
        )
    if not cookies:
        raise UserError("it holds no cookies")
    return cookies

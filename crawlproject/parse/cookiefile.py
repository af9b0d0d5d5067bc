"""A browser's `cookies.txt`, in Netscape's format."""

import re
from collections.abc import Collection
from http.cookiejar import Cookie

from crawlproject.errors import UserError

_HTTP_ONLY = "#HttpOnly_"
_LINE = re.compile(
    r"(\S+)\t(TRUE|FALSE)\t([^\t]+)\t(TRUE|FALSE)\t"
    r"(-?[0-9]{1,20}|)(?:\.[0-9]+)?\t([^\0-\x1f]*)(?:\t([^\0-\x1f]*))?",
    re.IGNORECASE,
)


def check_cookies_apply(cookies: Collection[Cookie], hosts: Collection[str]) -> None:
    """Without a cookie for the site, the crawl would save its login page."""
    own = [cookie for cookie in cookies if any(_is_for(cookie, host) for host in hosts)]
    where = next(iter(hosts)) if len(hosts) == 1 else "any of the starts"
    if not own:
        raise UserError(f"none of its cookies applies to {where}: they are all for other hosts")
    if all(cookie.is_expired() for cookie in own):
        raise UserError(
            f"none of its cookies applies to {where}: they have expired; log in and export them again"
        )


def _is_for(cookie: Cookie, host: str) -> bool:
    """A cookie for a subdomain counts, since the start may redirect there."""
    domain, site = "." + cookie.domain.lstrip("."), "." + host.removeprefix("www.")
    if domain in (f"{site}.local", f".[{host}].local"):
        return True
    return domain.endswith(site) or (cookie.domain_specified and f".{host}".endswith(domain))


def parse_cookies(text: str) -> list[Cookie]:
    """An error names the line and never shows it, since it may hold a secret."""
    cookies = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = line.lstrip().removeprefix(_HTTP_ONLY)
        if not line or line.startswith("#"):
            continue
        # Tabs often become spaces on the way through an editor or a clipboard.
        fields = line.split("\t") if "\t" in line else line.split(maxsplit=6)
        found = _LINE.fullmatch("\t".join(map(str.strip, fields[:7])))
        if not found or "".join(fields[7:]).strip():
            raise UserError(
                f"line {number} is not in the cookies.txt format:"
                " domain, TRUE or FALSE, path, TRUE or FALSE, expiry, name and value, with tabs between them"
            )
        domain, subdomains, path, secure, expiry, name, value = found.groups("")
        if not (name or value):
            continue
        shared = subdomains.upper() == "TRUE"
        host = domain.lower().lstrip(".")
        if "." not in host:
            # http.cookiejar files a name without dots under this one (RFC 2965).
            host, shared = host + ".local", False
        cookies.append(
            Cookie(
                version=0,
                # Of a nameless cookie browsers send just the value, as http.cookiejar does a lone name.
                name=name or value,
                value=value if name else None,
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

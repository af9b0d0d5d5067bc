"""Pages whose content scripts build, linked like the files of the mirror."""

import posixpath
from collections.abc import Iterator
from urllib.parse import parse_qs, quote

from turbohtml import Element

from crawlproject.analysis.packing.markdown.source import Source, image_source, parse_page
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.policy import media, names, urls
from crawlproject.store import renderings
from crawlproject.store.queries import packing


def rendered_sources(crawl: StoredCrawl, url_id: int, saved: Source) -> Iterator[Source]:
    """The page as a reader sees it, and then each of its routes, such as #/guide, as a page of its own."""
    html = renderings.rendered_html(crawl.db, url_id)
    if html is None:
        yield saved
        return
    routes = {_route(hash_): it for hash_, it in renderings.rendered_routes(crawl.db, url_id).items()}
    routes[""] = html
    files = {route: _route_file(saved, route) for route in routes}
    for route in sorted(routes):
        source = Source(saved.url + (route and f"#/{route}"), saved.file._replace(path=files[route]))
        page = parse_page(routes[route])
        _relink(crawl, page, source, files)
        yield source._replace(html=page.html)


def _route(hash_: str) -> str:
    return hash_.partition("?")[0].strip("#!/")


def _route_file(page: Source, route: str) -> str:
    """Where the mirror would have the route, were it a URL. The ending keeps it apart from real files."""
    if not route:
        return page.file.path
    folder = posixpath.splitext(page.file.path)[0].removesuffix("index").removesuffix("/")
    name = names.file_name(f"http://route/{quote(route, safe='/%')}", media.HTML, "route")
    return posixpath.join(folder, posixpath.splitext(name)[0].removesuffix(".md") + ".route")


def _relink(crawl: StoredCrawl, page: Element, source: Source, route_files: dict[str, str]) -> None:
    base = page.select_one("base[href]")
    base_url = (base is not None and urls.resolve(base.attr("href") or "", source.url)) or source.url
    query = crawl.query

    def respelt(reference: str) -> str | None:
        if (url := urls.resolve(reference, base_url)) is None:
            return None
        address, _, fragment = url.partition("#")
        file = packing.file_of(crawl.db, query.clean(address))
        if file == route_files[""] and fragment.startswith(("/", "!/")):
            # A route has used up the fragment, so a heading is named in its query.
            heading = parse_qs(fragment.partition("?")[2]).get("id", [""])[0]
            file, fragment = route_files.get(_route(fragment)), quote(heading)
        elif reference.startswith("#"):
            return None
        if file is None:
            return url
        own = file == source.file.path and fragment
        return ("" if own else names.relative_reference(source.file.path, file)) + (
            fragment and "#" + fragment
        )

    for image in page.select("img"):
        image.replace_with(Element("img", {"src": image_source(image), "alt": image.attr("alt") or ""}))
    page.remove("script, style").rewrite_links(respelt)

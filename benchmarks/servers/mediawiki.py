"""A real MediaWiki, from Debian's package: 16 articles with pictures, categories and a template."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.install import need_file
from benchmarks.servers import php
from benchmarks.servers.articles import TITLES, TOPICS, paragraph, picture

PROGRAM = Path("/usr/share/mediawiki")
PICTURED = TITLES[::2]
SETTINGS = """
$wgEnableUploads = true;
$wgUploadDirectory = '{folder}/root/images';
$wgCacheDirectory = '{folder}/cache';
$wgTmpDirectory = '{folder}';
$wgUseImageMagick = $wgUseInstantCommons = $wgPingback = $wgEnableEmail = false;
$wgArticlePath = '/index.php/$1';
$wgJobRunRate = 0;
"""
TEMPLATE = '{| class="wikitable" style="float:right"\n! Tree\n| {{{1}}}\n|-\n! Height\n| {{{2}}} m\n|}'


@contextmanager
def serve(folder: Path) -> Iterator[php.Application]:
    """Install and serve the wiki on a free port. Everything is written to the empty `folder`."""
    need_file(PROGRAM / "index.php", "mediawiki")
    for extension in ("sqlite3", "gd"):
        need_file(Path(f"/usr/share/doc/php-{extension}"), f"php-{extension}")
    port, root, settings = php.free_port(), folder / "root", folder / "LocalSettings.php"
    origin = f"http://{php.HOST}:{port}"
    php.link_entries(PROGRAM, root, but=("images", "LocalSettings.php", "config", "mw-config"))
    (root / "images").mkdir()

    def maintain(script: str, *words: object) -> None:
        php.run_script(folder, PROGRAM / "maintenance" / script, *words, MW_CONFIG_FILE=str(settings))

    maintain(
        *("install.php", "--dbtype=sqlite", f"--dbpath={folder / 'data'}", f"--confpath={folder}"),
        *(f"--server={origin}", "--scriptpath=", f"--pass={secrets.token_hex()}", "Trees", "Admin"),
    )
    settings.write_text(settings.read_text() + SETTINGS.format(folder=folder))
    sources = folder / "sources"
    sources.mkdir()
    for title in PICTURED:
        (sources / f"{title}.png").write_bytes(picture(title))
    for title, text in _pages().items():
        (sources / f"{title}.txt").write_text(text)
    maintain("importImages.php", sources)
    maintain("importTextFiles.php", "--overwrite", "--rc", "--user=Admin", *sorted(sources.glob("*.txt")))
    maintain("runJobs.php")
    content = [*TITLES, *(f"Category:{it}" for it in TOPICS)]
    with php.serve(root, folder, port, MW_CONFIG_FILE=str(settings)) as log:
        yield php.Application(f"{origin}/", log, [f"{origin}/index.php/{title}" for title in content])


def _pages() -> dict[str, str]:
    pages = {
        "Main Page": "A guide to trees.\n" + "".join(f"* [[{title}]]\n" for title in TITLES[:4]),
        "Template:Tree": TEMPLATE,
    } | {f"Category:{topic}": paragraph(topic, 1) for topic in TOPICS}
    for number, title in enumerate(TITLES):
        figure = f"[[File:{title}.png|thumb|left|The {title.lower()}]]" if title in PICTURED else ""
        related = (TITLES[(number + step) % len(TITLES)] for step in (1, 5))
        pages[title] = (
            f"{{{{Tree|{title}|{10 + number}}}}}\n{figure}\n'''{title}''' is a tree. {paragraph(title)}\n"
            f"== Habitat ==\n{paragraph(title + ' habitat')} See also [[{title} diseases]].\n"
            "== Related trees ==\n"
            + "".join(f"* [[{it}]]\n" for it in related)
            + f"[[Category:{TOPICS[number % len(TOPICS)]}]]"
        )
    return pages

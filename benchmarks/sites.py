"""The real sites: documentation that Debian packages."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.install import need_file


@dataclass(frozen=True)
class Site:
    name: str
    title: str
    package: str
    folder: Path

    def install(self) -> Path:
        """Return the site's root folder."""
        return need_file(self.folder / "index.html", self.package).parent


DOCS = Path("/usr/share/doc")
POSTGRES = Site("postgres", "PostgreSQL docs", "postgresql-doc-15", DOCS / "postgresql-doc-15/html")
PYTHON = Site("python", "Python docs", "python3.11-doc", DOCS / "python3.11/html")
JDK = Site("jdk", "JDK docs", "openjdk-17-doc", DOCS / "openjdk-17-doc/api")
SITES = {site.name: site for site in (POSTGRES, PYTHON, JDK)}

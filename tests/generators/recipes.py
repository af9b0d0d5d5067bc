"""How each site is built from its folder in sources/, and how its usual host serves it."""

from dataclasses import dataclass, field
from typing import Literal

NPM_INSTALL = "npm install --no-audit --no-fund --ignore-scripts --loglevel=error"


@dataclass(frozen=True)
class Recipe:
    source: str
    output: str
    image: str  # where the site's image goes among the sources
    host: Literal["files", "app", "next"] = "files"  # "app" answers unknown paths with index.html
    manifest: str = "package.json"
    install: str = NPM_INSTALL
    build: str = "npm run build"
    env: dict[str, str] = field(default_factory=dict)


RECIPES = {
    "vitepress": Recipe("vitepress", "docs/.vitepress/dist", "docs/guide/tower.png"),
    "docsify": Recipe("docsify", "docs", "docs/guide/tower.png"),
    "react": Recipe("react", "dist", "public/tower.png", host="app"),
    "mkdocs": Recipe(
        "mkdocs",
        "site",
        "docs/guide/tower.png",
        manifest="requirements.txt",
        install='"$PYTHON" -m venv venv && venv/bin/python -m pip install --quiet -r requirements.txt',
        build="venv/bin/python -m mkdocs build",
    ),
    "starlight": Recipe("starlight", "dist", "public/tower.png"),
    "docusaurus": Recipe("docusaurus", "build", "docs/guide/tower.png"),
    "next-export": Recipe("next", "out", "public/tower.png", env={"EXPORT": "1"}),
    "next-server": Recipe("next", ".", "public/tower.png", host="next"),
}
NAMES = list(RECIPES)

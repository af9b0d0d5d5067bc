"""One small site, really built by each of the common generators.

    with generators.serve("vitepress") as url:
        ...

Every site tells the same story. Home ("Lighthouse") links by "the installation" to "Installing", which has an
image "The tower" and, Docsify aside, the tabs "Linux" and "Windows". That page links by "how to use it" to
"Using the lamp", and that one by "glossary" to "Glossary", the only page with the word "zanzibar".
"""

from tests.generators.building import build
from tests.generators.hosting import serve
from tests.generators.recipes import NAMES

__all__ = ["NAMES", "build", "serve"]

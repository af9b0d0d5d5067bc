"""A university-like site on which keywords are a useful guide, and not a perfect one.

Wanted: graduate programmes and admissions pages. Most lie behind links that say so. Others hang
off staff pages with no keyword on the way, and some news stories have a keyword and are not wanted.
"""

from dataclasses import dataclass, field

from benchmarks.servers.pages import Link, Page, render

SCHOOLS = ("Arts", "Business", "Education", "Engineering", "Law", "Medicine", "Music", "Science")
DEPARTMENTS = 5  # in each school


@dataclass
class Node:
    path: str
    title: str
    number: int
    wanted: bool = False
    links: list[Link] = field(default_factory=list)


class University:
    addresses = ("127.0.0.1",)

    def __init__(self) -> None:
        home = Node("/", "Example University", 0)
        self.nodes = {home.path: home}
        self.unsigned = 0  # wanted pages with no keyword on the route to them
        self._add_services(home)
        self._menu = list(home.links)
        for name in SCHOOLS:
            school = self._add(home, name)
            self._add_many(self._add(school, "Admissions", wanted=True), "Admissions step", 4, wanted=True)
            for department in self._add_many(school, "Department", DEPARTMENTS):
                self._add_department(department)

    @property
    def wanted(self) -> int:
        return sum(node.wanted for node in self.nodes.values())

    def page(self, address: str, port: int, path: str) -> Page | None:
        node = self.nodes.get(path)
        if node is None:
            return None
        return Page(render(node.title, node.number, node.links, self._menu), node.wanted)

    def _add_services(self, home: Node) -> None:
        for name in ("Help", "Policy", "Library", "Athletics"):
            for topic in self._add_many(self._add(home, name), f"{name} topic", 10):
                self._add_many(topic, f"{name} note", 15)
        for month in self._add_many(self._add(home, "News"), "Month", 24):
            self._add_many(month, "Story", 30)
            self._add_many(month, "Graduate wins prize", 3)

    def _add_department(self, department: Node) -> None:
        self._add_many(self._add(department, "Undergraduate study"), "Course", 40)
        self._add_many(
            self._add(department, "Graduate study", wanted=True), "Graduate degree", 4, wanted=True
        )
        staff = self._add_many(self._add(department, "People"), "Professor", 15)
        for professor in staff:
            self._add_many(professor, "Paper", 4)
        for professor in staff[::8]:
            self._add(professor, "Join the lab", wanted=True).title = "Graduate places in the lab"
            self.unsigned += 1

    def _add(self, parent: Node, text: str, wanted: bool = False) -> Node:
        node = Node(f"{parent.path}{text.lower().replace(' ', '-')}/", text, len(self.nodes), wanted)
        node.links.append((parent.path, "Back"))
        parent.links.append((node.path, text))
        self.nodes[node.path] = node
        return node

    def _add_many(self, parent: Node, text: str, count: int, wanted: bool = False) -> list[Node]:
        return [self._add(parent, f"{text} {number}", wanted) for number in range(1, count + 1)]

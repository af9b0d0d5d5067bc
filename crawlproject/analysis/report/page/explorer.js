// The graph with its trail of folders and its panel, which offers by keyboard all that a click does.

const PANEL_ROWS = 8;

class Explorer {
  constructor() {
    this.panel = byId("panel");
    this.query = byId("graph-search");
    this.picture = new Picture(byId("picture"), (item) => this.pick(item));
    this.query.oninput = () => this.showMatches();
    this.query.addEventListener("keydown", ({ key }) => {
      if (key === "Enter" && this.query.value) this.panel.querySelector(".entry")?.click();
    });
    byId("zoom-in").onclick = () => this.picture.zoom(ZOOM_STEP);
    byId("zoom-out").onclick = () => this.picture.zoom(1 / ZOOM_STEP);
    byId("zoom-fit").onclick = () => this.picture.fit();
    byId("graph").addEventListener("keydown", ({ key, target }) => {
      if (key === "Escape" && target !== this.query) this.back();
    });
    document.addEventListener("showpage", ({ detail: page }) => {
      this.showPage(page);
      byId("graph").scrollIntoView();
      this.panel.focus({ preventScroll: true });
    });
    this.site = new Group(allPages, "");
    this.open([this.site]);
  }

  pick(item) {
    if (item.isPage) this.showPage(item.members[0]);
    else this.open([...this.trail, item]);
  }

  back() {
    this.open(this.isMarked || this.trail.length === 1 ? this.trail : this.trail.slice(0, -1));
  }

  /** `trail` leads from the whole site to the group to draw. */
  enter(trail) {
    if (trail.at(-1) === this.trail?.at(-1)) return;
    this.trail = trail;
    this.picture.show(graphOf(trail.at(-1)));
    const crumb = (group, place) => {
      const onclick = () => this.open(trail.slice(0, place + 1));
      const ariaCurrent = group === trail.at(-1) ? "location" : null;
      return make(
        "button.link.clip",
        { onclick, ariaCurrent },
        place ? group.labelIn(trail[place - 1]) : "Whole site",
      );
    };
    this.fill(
      byId("trail"),
      trail.flatMap((group, place) => [place && soft("›"), crumb(group, place)]),
    );
  }

  open(trail) {
    this.enter(trail);
    this.query.value = "";
    const nodes = [...this.picture.graph.nodes].sort(
      (a, b) => b.item.members.length - a.item.members.length || b.inDegree - a.inDegree,
    );
    const row = ({ item, label }) =>
      entry(dot(item.depth, !item.isPage), label, !item.isPage && counted(item.members.length, "page"), () =>
        this.pick(item),
      );
    this.present({}, [
      make("h3", {}, counted(trail.at(-1).members.length, "page")),
      note(
        nodes[0]?.item.isPage
          ? "Choose a page to see its links and its route."
          : "Open a folder, or choose a page.",
      ),
      growingList(nodes, row, MOST_ITEMS),
    ]);
  }

  showMatches() {
    if (!this.query.value) return this.open(this.trail);
    const found = [...search(this.query.value)].sort(byInDegree);
    const heading = make("h3", { role: "status" }, `${counted(found.length, "page")} found`);
    this.present({ found }, [heading, growingList(found, (page) => this.pageEntry(page), 50)]);
  }

  showPage(page) {
    const trail = [this.site];
    for (let item; !(item = trail.at(-1).items.find(({ members }) => members.includes(page))).isPage;)
      trail.push(item);
    this.enter(trail);
    const list = (title, members, first) => [
      make("h4", {}, title),
      growingList(members, (member) => this.pageEntry(member), first),
    ];
    const [route, sources, targets] = [routeTo(page), pagesLinkingTo(page), [...pages.links[page]]];
    const facts = `${depthText(pages.depth[page])} · in-degree ${number(pages.inDegree[page])} · PageRank ${rankText(page)}`;
    const isRedirect = pages.state[page] === "redirect";
    this.present({ page }, [
      make("button.link", { onclick: () => this.back() }, "‹ Back to the list"),
      make("h3", {}, make("bdi", {}, pageName(page))),
      make("p", {}, liveLink(pages.url[page]), " ", badge(pages.status[page], pages.state[page])),
      note(facts),
      make(
        "div.route",
        {},
        route.length
          ? list("Shortest route from the start", route, 30)
          : note("No link leads here from the start."),
      ),
      make(
        "div.sources",
        {},
        list(`Linked from ${counted(sources.length, "page")}`, sources.sort(byInDegree), PANEL_ROWS),
      ),
      make(
        "div.targets",
        {},
        list(
          isRedirect ? "Redirects to" : `Links to ${counted(targets.length, "page")}`,
          targets.sort(byInDegree),
          PANEL_ROWS,
        ),
      ),
    ]);
  }

  pageEntry(page) {
    const remark = pages.state[page] !== "done" && pages.status[page];
    const button = entry(dot(pages.depth[page]), pageName(page), remark, () => this.showPage(page));
    button.title = pages.url[page];
    return button;
  }

  present(marks, content) {
    this.isMarked = Object.keys(marks).length > 0;
    this.picture.mark(marks);
    this.fill(this.panel, content);
    this.panel.scrollTop = 0;
    byId("legend").replaceChildren(...legend(this.picture));
  }

  /** The keyboard's focus must not vanish with the button that was pressed. */
  fill(element, content) {
    if (element.contains(document.activeElement)) this.panel.focus({ preventScroll: true });
    element.replaceChildren(...content.filter(Boolean));
  }
}

function entry(symbol, label, remark, onclick) {
  return make(
    "button.entry",
    { onclick, title: label },
    symbol,
    make("span.clip", {}, label),
    remark && make("span.number", {}, remark),
  );
}

function legend({ graph: { nodes }, links, chosen }) {
  const depths = new Set(nodes.map(({ item }) => item.depth && Math.min(item.depth, DEEPEST_COLOUR)));
  const key = (symbol, text) => make("span", {}, symbol, text);
  const arrow = (colour) => make("b", { style: `color: var(${colour})` }, "→ ");
  const colours = [...depths]
    .sort()
    .map((depth) => key(dot(depth), depthText(depth) + (depth === DEEPEST_COLOUR ? "+" : "")));
  const lines =
    chosen < 0
      ? [key("", links.isAll ? "lines: links" : "lines: the strongest links")]
      : [
          key(arrow("--inward"), "links here"),
          key(arrow("--accent"), "links from here"),
          key(arrow("--ink"), "route"),
        ];
  return [
    ...colours,
    nodes.some(({ item }) => !item.isPage) && key(make("span.dot.folder"), "folder"),
    nodes.some(isFailed) && key("✖ ", "broken"),
    key("", "size: in-degree"),
    ...lines,
    chosen < 0 && key("", "Drag to pan; click, then scroll to zoom."),
  ].filter(Boolean);
}

// The graph with its trail of folders and its panel, which offers by keyboard all that a click does.

const PANEL_ROWS = 8;
const VIEW_AT_REST = 150; // milliseconds; browsers limit how often the history may change

const groupKey = ({ name, lastName }) => `${name} ${lastName}`;

class Explorer {
  constructor() {
    this.panel = byId("panel");
    this.query = byId("graph-search");
    this.picture = new Picture(
      byId("picture"),
      (item) => this.pick(item),
      () => this.keepView(),
    );
    this.query.oninput = () => this.place.type(this.query.value, { page: null, scrolled: 0 });
    for (const element of [this.panel, byId("trail")]) ignoreSecondClicks(element);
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
      this.choose(page, "");
      byId("graph").scrollIntoView();
      this.panel.focus({ preventScroll: true });
    });
    this.site = siteGroup();
    const initial = { trail: [], query: "", page: null, scrolled: 0, view: null };
    this.place = new Place("graph", initial, (state, isRestored) => this.show(state, isRestored));
    this.place.begin();
  }

  /** A state names pages and groups by address, since the report may be written anew before a reload. */
  show({ trail: keys, query, page: url, scrolled, view }, isRestored) {
    this.query.value = query;
    const page = pages.url.indexOf(url);
    if (page >= 0) this.showPage(page);
    else {
      const trail = [this.site];
      for (const key of keys) trail.push(...trail.at(-1).items.filter((item) => groupKey(item) === key));
      this.enter(trail);
      if (query) this.showMatches(query);
      else this.showList();
      this.scrollListTo(scrolled);
    }
    if (isRestored && view?.group === groupKey(this.trail.at(-1))) this.picture.view = view.ranges;
  }

  keepView() {
    clearTimeout(this.viewTimer);
    this.viewTimer = setTimeout(
      () => this.place.amend({ view: { group: groupKey(this.trail.at(-1)), ranges: this.picture.view } }),
      VIEW_AT_REST,
    );
  }

  scrollListTo(top) {
    const { panel } = this;
    while (panel.scrollHeight - panel.clientHeight < top && panel.querySelector(".more"))
      panel.querySelector(".more").click();
    panel.scrollTop = top;
  }

  pick(item) {
    if (item.isPage) this.choose(item.members[0]);
    else this.open([...this.trail, item]);
  }

  /** A search keeps its own trail, to which "Back to the list" returns. */
  choose(page, query = this.place.state.query) {
    if (!this.place.state.page) this.place.amend({ scrolled: this.panel.scrollTop });
    const trail = this.trailTo(page);
    const isSameList = query || (!this.place.state.query && trail.at(-1) === this.trail.at(-1));
    this.place.go({
      page: pages.url[page],
      query,
      ...(!query && { trail: trail.slice(1).map(groupKey) }),
      ...(!isSameList && { scrolled: 0 }),
    });
  }

  open(trail) {
    this.place.go({ trail: trail.slice(1).map(groupKey), query: "", page: null, scrolled: 0 });
  }

  back() {
    const { page, query } = this.place.state;
    if (page) this.place.go({ page: null });
    else this.open(query ? this.trail : this.trail.slice(0, -1));
  }

  trailTo(page) {
    const trail = [this.site];
    for (let item; !(item = trail.at(-1).items.find(({ members }) => members.includes(page))).isPage;)
      trail.push(item);
    return trail;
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

  showList() {
    const isApart = ({ item }) => Number(Boolean(item.isApart));
    const nodes = [...this.picture.graph.nodes].sort(
      (a, b) =>
        isApart(a) - isApart(b) || b.item.members.length - a.item.members.length || b.inDegree - a.inDegree,
    );
    const row = ({ item, label }) => {
      const remark = item.isPage ? statusRemark(item.members[0]) : countText(item.members);
      const symbol = dot(item.isApart ? null : item.depth, !item.isPage);
      return entry(symbol, keepEnd(label), remark, () => this.pick(item));
    };
    this.present({}, [
      make("h3", {}, countText(this.trail.at(-1).members)),
      note(
        nodes[0]?.item.isPage
          ? "Choose a page to see its links and its route."
          : "Open a folder, or choose a page.",
      ),
      growingList(nodes, row, MOST_ITEMS),
    ]);
  }

  showMatches(query) {
    const found = [...search(query)].sort(byRelevance(query));
    const heading = make("h3", { role: "status" }, `${countText(found)} found`);
    this.present({ found }, [heading, growingList(found, (page) => this.pageEntry(page, true), 50)]);
  }

  showPage(page) {
    this.enter(this.trailTo(page));
    const list = (title, members, first) => [
      make("h4", {}, title),
      growingList(members, (member) => this.pageEntry(member), first),
    ];
    const [route, targets] = [routeTo(page), [...pages.links[page]]];
    const { sources, redirects } = referrersOf(page);
    const facts = `${depthText(pages.depth[page])} · in-degree ${number(pages.inDegree[page])} · PageRank ${rankText(page)}`;
    const isRedirect = pages.kind[page] === "redirect";
    this.present({ page }, [
      make("button.link", { onclick: () => this.back() }, "‹ Back to the list"),
      make("h3", {}, make("bdi", {}, pageName(page))),
      make("p", {}, liveLink(pages.url[page]), " ", badge(pages.status[page], pages.kind[page])),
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
      redirects.length && make("div.redirects", {}, list("Redirected from", redirects, PANEL_ROWS)),
      make(
        "div.targets",
        {},
        pages.kind[page] === "unfetched"
          ? make("h4", {}, "Its links are unknown, since it was not fetched")
          : list(
              isRedirect ? "Redirects to" : `Links to ${countText(targets)}`,
              targets.sort(byInDegree),
              PANEL_ROWS,
            ),
      ),
    ]);
  }

  pageEntry(page, withPath = !hasOwnTitle(page)) {
    const title = pages.title[page] && make("span.clip", {}, pages.title[page]);
    const path = (withPath || !title) && keepEnd(shortUrl(pages.url[page]));
    const name = make("span.name", {}, title, path);
    const button = entry(dot(pages.depth[page]), name, statusRemark(page), () => this.choose(page));
    button.title = pages.url[page];
    return button;
  }

  present(marks, content) {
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

const statusRemark = (page) => !["page", "file"].includes(pages.kind[page]) && pages.status[page];

function entry(symbol, name, remark, onclick) {
  return make(
    "button.entry",
    { onclick, title: name.textContent },
    symbol,
    name,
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

// Broken links: searched, and grouped by their target or by the page to edit.
/* global crawl, Place, byId, make, card, note, soft, code, badge, rows, disclosure, growingList */
/* global counted, number, sum, liveLink, shortUrl, readable */
/* exported BrokenLinks */

const OPEN_GROUPS = 3;
const FIRST_MENTIONS = 5;

// One for each page and target. A fault that nothing refers to, such as the start, has no page.
const brokenLinks = crawl.faults.flatMap(([url, cause, mentions, verdict]) =>
  (mentions.length ? mentions : [[""]]).map(([page, text = "", via = "", kind = "link", count = 1]) => ({
    url,
    cause,
    verdict,
    page,
    text,
    via,
    kind,
    count,
  })),
);

function groupLinks(links, key) {
  const groups = new Map();
  for (const link of links) (groups.get(link[key]) ?? groups.set(link[key], []).get(link[key])).push(link);
  return [...groups.values()];
}

const timesLinked = (links) => sum(links.map(({ count }) => count));
const causeBadge = ({ cause, verdict }) =>
  badge(verdict === "probably missing" ? verdict : cause, verdict === "not checkable" ? "" : "failed");
// A malformed link is no address, and must not become an href.
const targetLink = (url) => (/^https?:\/\/[^/]+\//.test(url) ? liveLink(url) : make("bdi", {}, url));

const linkDetails = ({ text, via, count }) => [
  text && make("q", {}, text),
  via && soft("by way of ", liveLink(via)),
  count > 1 && soft(`${number(count)} times`),
];

function byTarget(links) {
  const [first] = links;
  const mentions = links.filter(({ page }) => page);
  const verb = links.every(({ kind }) => kind === "asset") ? "asset used by" : "linked from";
  const from = soft(`${verb} ${counted(groupLinks(mentions, "page").length, "page")}`);
  return {
    summary: [causeBadge(first), make("bdi", {}, shortUrl(first.url)), from],
    list: () => growingList(mentions, (link) => [liveLink(link.page), ...linkDetails(link)], FIRST_MENTIONS),
  };
}

function byPage(links) {
  const [{ page }] = links;
  const targets = groupLinks(links, "url").length;
  const row = (link) => [causeBadge(link), targetLink(link.url), ...linkDetails(link)];
  return {
    summary: [
      page ? liveLink(page) : "No page",
      soft(`${counted(timesLinked(links), "link")} to ${counted(targets, "URL")}`),
    ],
    list: () => growingList(links, row, FIRST_MENTIONS),
  };
}

function groupedList(links, by, openGroups) {
  const groups = groupLinks(links, by);
  if (by === "page") groups.sort((a, b) => timesLinked(b) - timesLinked(a));
  return rows(groups, (group) => {
    const { summary, list } = (by === "page" ? byPage : byTarget)(group);
    return disclosure(make("summary", {}, summary), list, groups.slice(0, openGroups).includes(group));
  });
}

function matchingLinks(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const textOf = ({ url, page, text, via, cause, verdict, kind }) =>
    [url, readable(url), page, readable(page), text, via, cause, verdict, kind].join(" ").toLowerCase();
  return brokenLinks.filter((link) => words.every((word) => (link.searchText ??= textOf(link)).includes(word)));
}

/** What the verdict does not cover. */
function coverageNotes() {
  const notes = crawl.unchecked.map(([reason, count, remedy]) =>
    note(`Not checked: ${counted(count, "URL")} (${reason})`, remedy && "; try ", remedy && code(remedy)),
  );
  if (!crawl.hasAnchors) {
    notes.push(note("Anchors were not checked; ", code(`${crawl.program} linkcheck URL`), " checks them."));
  }
  return notes;
}

function noneFound() {
  const checked = `the ${counted(crawl.checked, "URL")} checked`;
  const open = sum(crawl.unchecked.map(([, count]) => count)) + crawl.faults.length;
  return open
    ? make("p", {}, `No broken links among ${checked}, but ${counted(open, "URL")} may or may not work.`)
    : make("p.good", {}, `Nothing is broken among ${checked}.`);
}

class BrokenLinks {
  constructor() {
    this.place = new Place("broken", { query: "", by: "url" }, (state) => this.show(state));
    this.query = make("input", {
      type: "search",
      placeholder: "Search URLs, pages, link texts and causes",
      ariaLabel: "Search broken links",
      oninput: () => this.place.type(this.query.value),
    });
    this.grouping = make(
      "select",
      { ariaLabel: "Group broken links", onchange: () => this.place.go({ by: this.grouping.value }) },
      make("option", { value: "url" }, "By broken URL"),
      make("option", { value: "page" }, "By page to edit"),
    );
    this.results = make("div");
    const controls = brokenLinks.length > 0 && make("div.controls", {}, this.query, this.grouping);
    byId("broken").append(card("", controls, this.results, make("div.coverage", {}, coverageNotes())));
    this.place.begin();
  }

  show({ query, by }) {
    this.query.value = query;
    this.grouping.value = by;
    const links = matchingLinks(query);
    const broken = links.filter(({ verdict }) => verdict !== "not checkable");
    const unknown = links.filter(({ verdict }) => verdict === "not checkable");
    const none = () => (crawl.brokenCount ? note("No broken link matches.") : noneFound());
    this.results.replaceChildren(broken.length ? groupedList(broken, by, OPEN_GROUPS) : none());
    if (!unknown.length) return;
    this.results.append(
      make(
        "div.apart",
        {},
        make("h3", {}, "Not checkable"),
        note("These turn crawlers away or answer every URL alike, and may well work in a browser."),
        groupedList(unknown, by, 0),
      ),
    );
  }
}

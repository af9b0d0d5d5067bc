// The totals, and pages by level, status, type and reason for skipping.

const OVERVIEW_ROWS = 5;

function showOverview() {
  const section = byId("overview");
  const title = pages.title.find((text, page) => text && pages.depth[page] === 0);
  if (title) section.querySelector("h1").replaceChildren(make("bdi", {}, title));
  const began = new Date(crawl.began).toLocaleString("en-GB", { dateStyle: "long", timeStyle: "short" });
  const { scope, depth_limit: limit } = crawl.options;
  const facts = [`${crawl.spider} crawl of ${began}`, `scope ${scope}`, limit && `depth limit ${limit}`];
  section.append(
    note(make("a", { href: crawl.home }, crawl.home), ` · ${facts.filter(Boolean).join(" · ")}`),
  );
  if (!crawl.finished) {
    const rest = ` It has ${counted(crawl.waiting, "URL")} waiting, and depths and counts may still change.`;
    section.append(make("p.notice", {}, make("strong", {}, "This crawl is unfinished."), rest));
  }
  section.append(totals(), make("div.cards", {}, levelsCard(), statusCard(), typesCard(), skippedCard()));
}

function totals() {
  const links = sum(pages.inDegree);
  const tile = (target, value, label, style = "", remark = "") =>
    make(
      "a.card",
      { href: `#${target}` },
      make(`b.${style}`, {}, value),
      label,
      remark && make("small", {}, remark),
    );
  const others = otherKinds.map(({ text, members }) => text(members.length)).join(", ");
  const unchecked = sum(crawl.unchecked.map(([, count]) => count));
  const caveat = unchecked && `${counted(unchecked, "URL")} not checked`;
  const lost = crawl.lost.length && `${number(crawl.lost.length)} no longer reached`;
  return make(
    "div.totals",
    {},
    tile("pages", number(realPages.length), "Pages", "", others && `and ${others}`),
    tile("graph", number(links), "Links"),
    tile("pages", sizeText(sum(crawl.types.map(([, , bytes]) => bytes))), "Fetched"),
    tile("broken", number(crawl.brokenCount), "Broken", crawl.brokenCount ? "failed" : "", caveat),
    tile("redirects", number(crawl.redirects.length), "Redirects"),
    crawl.listed
      ? tile("orphans", number(orphans().length), "Orphans", "", lost)
      : tile("orphans", "Unknown", "Orphans", "soft", lost || "no sitemap was read"),
  );
}

/** `row` gets each item, and its count as a share of the largest. */
function barsCard(title, items, countOf, row) {
  const most = largest(items.map(countOf));
  const list = growingList(items, (item) => row(item, countOf(item) / most), OVERVIEW_ROWS);
  return card(title, items.length ? list : note("None."));
}

function levelsCard() {
  const counts = new Map();
  for (const depth of realPages.map((page) => pages.depth[page]))
    counts.set(depth, (counts.get(depth) ?? 0) + 1);
  const levels = [...counts].sort(([a], [b]) => (a ?? Infinity) - (b ?? Infinity));
  const name = (depth) => (depth === null ? "Orphans" : depth ? `Level ${depth}` : "Start");
  return barsCard(
    "Pages by level",
    levels,
    ([, count]) => count,
    ([depth, count], share) => bar(name(depth), number(count), share, depthColour(depth)),
  );
}

function statusCard() {
  return barsCard(
    "Answers by status",
    crawl.statuses,
    ([, , count]) => count,
    ([name, failed, count], share) => bar(name, number(count), share, failed && "var(--bad)"),
  );
}

function typesCard() {
  return barsCard(
    "Fetched by type",
    crawl.types,
    ([, count]) => count,
    ([type, count, bytes], share) =>
      bar(type ?? "unknown", [bytes && soft(`${sizeText(bytes)} · `), number(count)], share),
  );
}

function skippedCard() {
  return barsCard(
    "Skipped by reason",
    crawl.skipped,
    ([, count]) => count,
    ([reason, count, remedy, urls], share) =>
      disclosure(bar(reason, number(count), share, "var(--depth-none)", "summary"), () =>
        make(
          "div",
          {},
          remedy && note("To include them: ", code(remedy)),
          reason === "wrong guess" && note("Strings in scripts that looked like file names, but are none."),
          urls.map((url) => liveLink(url, "clip")),
          count > urls.length && note(`and ${number(count - urls.length)} more`),
        ),
      ),
  );
}

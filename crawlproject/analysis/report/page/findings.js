// Broken links, redirects, orphans and the pages that matter most.

const TOP_PAGES = 10;
const OPEN_FAULTS = 3;

const orphans = () => allPages.filter((page) => pages.depth[page] === null);
const badge = (text, state = "") => make(`span.badge.${state}`, {}, text);

function rows(items, row) {
  const list = growingList(items, row);
  list.classList.add("rows");
  return list;
}

function showBroken() {
  const unchecked =
    !crawl.options.check_external &&
    note("Links to other sites were not checked; ", code("-a external=check"), " does that.");
  const found = crawl.broken.length ? rows(crawl.broken, fault) : make("p.good", {}, "Nothing is broken.");
  byId("broken").append(card("", found, unchecked));
}

function fault(broken) {
  const [url, cause, isAsset, mentions] = broken;
  const summary = make(
    "summary",
    {},
    badge(cause, "failed"),
    make("bdi", {}, shortUrl(url)),
    soft(`${isAsset ? "asset used by" : "linked from"} ${counted(mentions.length, "page")}`),
  );
  const mention = ([page, text, via]) => [
    liveLink(page),
    text && make("q", {}, text),
    via && soft("by way of ", liveLink(via)),
  ];
  const isOpen = crawl.broken.slice(0, OPEN_FAULTS).includes(broken);
  return disclosure(summary, () => growingList(mentions, mention, 5), isOpen);
}

function showRedirects() {
  const chain = (hops) =>
    hops.flatMap(([url, state, outcome], place) => [
      place && soft(" → "),
      liveLink(url),
      " ",
      badge(outcome, state),
    ]);
  const found = crawl.redirects.length ? rows(crawl.redirects, chain) : note("No URL redirects.");
  byId("redirects").append(card("", found));
}

function showOrphans() {
  const listed = orphans();
  const none = crawl.options.sitemap
    ? note("A link leads to every page that the sitemaps list.")
    : note("Only a sitemap can reveal a page that no link leads to; ", code("-a sitemap=yes"), " reads them.");
  const orphan = (page) => pageButton(page, shortUrl(pages.url[page]));
  const cards = [
    listed.length ? card("No link leads here from the start", rows(listed, orphan)) : card("", none),
    crawl.lost.length && card("Reached by an earlier crawl, but no longer", rows(crawl.lost, liveLink)),
  ];
  byId("orphans").append(make("div.cards", {}, cards));
}

function showTopPages() {
  const ranking = (title, explanation, values, text) => {
    const best = [...allPages].sort((a, b) => values[b] - values[a]).slice(0, TOP_PAGES);
    const row = (page) => bar(pageButton(page), text(page), values[page] / (values[best[0]] || 1));
    return card(title, note(explanation), best.map(row));
  };
  const inDegreeText = (page) => number(pages.inDegree[page]);
  const cards = [
    ranking("By in-degree", "How many pages link here.", pages.inDegree, inDegreeText),
    ranking("By PageRank", "A link counts as much as its page does. The average is 1.", pages.rank, rankText),
  ];
  byId("top-pages").append(make("div.cards", {}, cards));
}

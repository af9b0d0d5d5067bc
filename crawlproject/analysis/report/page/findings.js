// Redirects, orphans and the pages that matter most.

const TOP_PAGES = 10;

const orphans = () => realPages.filter((page) => pages.depth[page] === null);
const badge = (text, state = "") => make(`span.badge.${state}`, {}, text);

function rows(items, row, first) {
  const list = growingList(items, row, first);
  list.classList.add("rows");
  return list;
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
  const none = crawl.listed
    ? note("A link leads to every page that the sitemaps list.")
    : note(
        "Unknown. Only a sitemap can reveal a page that no link leads to",
        ...(crawl.options.sitemap ? [", and none was found."] : ["; ", code("-a sitemap=yes"), " reads them."]),
      );
  const orphan = (page) => pageButton(page, keepEnd(shortUrl(pages.url[page])));
  const cards = [
    listed.length ? card("No link leads here from the start", rows(listed, orphan)) : card("", none),
    crawl.lost.length && card("Reached by an earlier crawl, but no longer", rows(crawl.lost, liveLink)),
  ];
  byId("orphans").append(make("div.cards", {}, cards));
}

function showTopPages() {
  const mayExist = (page) => !["failed", "redirect"].includes(pages.kind[page]);
  const ranking = (title, explanation, values, text) => {
    const best = allPages.filter(mayExist).sort((a, b) => values[b] - values[a]).slice(0, TOP_PAGES);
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

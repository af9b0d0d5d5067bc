// The crawl's pages. A page is its place in the columns of `pages`.

const crawl = JSON.parse(byId("figures").textContent);
const { pages } = crawl;
const allPages = pages.url.map((_, page) => page);
const siteRoot = crawl.home.slice(0, crawl.home.indexOf("/", 8) + 1);
const DEEPEST_COLOUR = 6;

const depthVariable = (depth) => `--depth-${depth === null ? "none" : Math.min(depth, DEEPEST_COLOUR)}`;
const depthColour = (depth) => `var(${depthVariable(depth)})`;
const depthText = (depth) => (depth === null ? "orphan" : `depth ${depth}`);
const rankText = (page) => pages.rank[page].toFixed(2);
const shortUrl = (url) => readable(url.startsWith(siteRoot) ? url.slice(siteRoot.length - 1) : url);
const pageName = (page) => pages.title[page] || shortUrl(pages.url[page]);
const byInDegree = (a, b) => pages.inDegree[b] - pages.inDegree[a] || a - b;

/** Letters of other scripts are decoded. What could hide or reorder text is not. */
function readable(url) {
  if (!url.includes("%")) return url;
  try {
    return decodeURI(url).replace(/[\p{C}\p{Z}]/gu, encodeURIComponent);
  } catch {
    return url;
  }
}

function liveLink(url, classes = "") {
  return make(`a.${classes}`, { href: url, title: url, target: "_blank", rel: "noreferrer" }, shortUrl(url));
}

function dot(depth, isFolder = false) {
  const element = make(isFolder ? "span.dot.folder" : "span.dot");
  element.style.background = depthColour(depth);
  return element;
}

/** A button that shows the page in the graph. */
function pageButton(page, text = distinctName(page)) {
  const onclick = () => document.dispatchEvent(new CustomEvent("showpage", { detail: page }));
  return make("button.link.clip", { title: `Show ${pages.url[page]} in the graph`, onclick }, text);
}

function routeTo(page) {
  if (pages.depth[page] === null) return [];
  const route = new Set();
  for (let step = page; step !== null && !route.has(step); step = pages.before[step]) route.add(step);
  return [...route].reverse();
}

let searchTexts;

/** Those of `among` whose URL and title together hold every word. */
function search(query, among = allPages) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return among;
  searchTexts ??= pages.url.map((url, page) =>
    `${url} ${url.includes("%") ? readable(url) : ""} ${pages.title[page]}`.toLowerCase(),
  );
  return among.filter((page) => words.every((word) => searchTexts[page].includes(word)));
}

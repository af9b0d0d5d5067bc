// Does what a reader does, and gathers the links that each state of the page shows.
/* global crawl, select, sleep, watchesScrolling */

const MAX_STEPS = 40;
const UNWATCHED_STEPS = 2; // no script is told of them, though one may poll
const MAX_PRESSES = 50;
const ROUTE = /^#!?\/|^#!./;
const SEARCH_HINT = /search|such|recherch|busca|cerca|zoek|поиск|搜索|検索|검색/i;

const withoutHash = (url) => url.split("#")[0];
const isVisible = (element) => element.checkVisibility() && element.getBoundingClientRect().width > 0;
const twoFrames = () => sleep(35);

const links = new Map();
const routes = new Map(); // the hash, and whether it was visited

function noteLink(url, text) {
  const { hash } = new URL(url);
  if (ROUTE.test(hash) && withoutHash(url) === withoutHash(location.href)) {
    // Docsify's ?id= names a heading within a route.
    const route = hash.replace(/\?id=.*|(?<=.)#.*/, "");
    if (!routes.has(route)) routes.set(route, route === location.hash);
  } else if (/^https?:/.test(url) && !links.get(url)) {
    links.set(url, text.trim().slice(0, 200));
  }
}

const noted = new WeakMap(); // the address of each link that has a text; a long page is read many times

function noteLinks() {
  const base = document.baseURI;
  for (const link of select("a[href], area[href]")) {
    const spelling = link.getAttribute("href");
    if (noted.get(link) === base + spelling) continue;
    const [url, text] = [URL.parse(spelling, base), link.textContent.trim() || link.ariaLabel];
    if (url) noteLink(url.href, text ?? "");
    if (text) noted.set(link, base + spelling);
  }
}

// A move to another page is a link, and the tab stays where it is.
let pressedText = "";
window.navigation?.addEventListener("navigate", ({ destination, formData, navigationType }) => {
  if (!formData && navigationType !== "reload") noteLink(destination.url, pressedText);
});
window.navigation?.addEventListener(
  "navigate",
  (event) => event.destination.sameDocument || event.preventDefault(),
);
window.open = () => null;

crawl.takeLinks = () => {
  noteLinks();
  const shown = select("img[src]").filter((image) => image.width !== 1 && /^https?:/.test(image.src));
  const found = { links: [...links], images: shown.map((image) => withoutHash(image.src)) };
  links.clear();
  return found;
};

crawl.isEmpty = () =>
  !links.size && !select("a[href], img, canvas").length && (document.body?.innerText.trim().length ?? 0) < 20;

const scrolledTo = new WeakMap();

// Goes on from where it last ended. Returns whether there was anything new to scroll through.
crawl.scroll = async () => {
  const page = document.scrollingElement ?? document.documentElement;
  const scrolls = (it) =>
    it.clientHeight > 200 &&
    it.scrollHeight > it.clientHeight + 20 &&
    (it === page || /auto|scroll/.test(getComputedStyle(it).overflowY));
  const boxes = [page, ...select("body, div, main, section, article, ul")].filter(scrolls).slice(0, 3);
  let moved = false;
  for (const box of boxes) {
    const [from, end] = [scrolledTo.get(box) ?? 0, box.scrollHeight - box.clientHeight];
    const steps = watchesScrolling(box) ? MAX_STEPS : UNWATCHED_STEPS;
    const step = Math.max(box.clientHeight, (end - from) / steps);
    for (let top = from; top < end; top += step) {
      noteLinks(); // a virtual list drops the rows that have passed
      box.scrollTo({ top: top + step, behavior: "instant" });
      moved = true;
      await twoFrames();
    }
    scrolledTo.set(box, Math.max(from, end));
  }
  return moved;
};

// Opens tabs and folded menus. Returns whether there were any.
crawl.unfold = async (pressLinks) => {
  const selector = `[role=tab], button[aria-expanded=false]${pressLinks ? ", [onclick*=location]" : ""}`;
  const pressed = new Set();
  const isNext = (it) => !pressed.has(it) && !it.closest("a[href]:not([href^='#']), form") && !isSearch(it);
  for (let next; pressed.size < MAX_PRESSES && (next = select(selector).find(isNext));) {
    pressed.add(next);
    pressedText = next.textContent;
    next.click();
    await sleep(0);
    noteLinks();
  }
  pressedText = "";
  return pressed.size > 0;
};

crawl.nextRoute = () => {
  const next = [...routes].find(([, visited]) => !visited)?.[0];
  if (next) {
    routes.set(next, true);
    location.hash = next;
  }
  return next;
};

function isSearch(element) {
  const labels = ["type", "role", "name", "id", "class", "placeholder", "aria-label", "title", "for"];
  const text = element.textContent.length < 40 ? element.textContent : "";
  return SEARCH_HINT.test([text, ...labels.map((name) => element.getAttribute(name))].join(" "));
}

crawl.focusSearch = () => {
  const fields = select("input").filter(
    (it) => ["search", "text"].includes(it.type) && isVisible(it) && !it.readOnly,
  );
  const field =
    fields.find(isSearch) ?? fields.find((it) => it.closest("[role=search], search, dialog, [role=dialog]"));
  field?.click();
  field?.focus();
  field?.select();
  return Boolean(field);
};

crawl.pressSearch = () => {
  const button = select("button, [role=button], label, input, a").find(
    (it) => isSearch(it) && isVisible(it) && !it.matches("[type=submit], a[href]:not([href^='#'])"),
  );
  button?.click();
  return Boolean(button);
};

// A word that the site's search will find, so that it also loads what shows a result.
crawl.commonWord = () => {
  const text = `${select("h1")[0]?.textContent ?? ""} ${document.title}`;
  return text.match(/[a-z]{4,}/i)?.[0].toLowerCase() ?? "test";
};

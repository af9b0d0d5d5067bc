// What the page's tag says: its original URL, and the original spelling of each rewritten reference.
import { rawAttribute } from "./dom.js";
import { parseUrl } from "./patch.js";

const ownTag = document.currentScript;
export const page = JSON.parse(rawAttribute(ownTag, "data-page"));
export const generatedFolder = parseUrl(".", ownTag.src).href;
export const rootFolder = parseUrl("..", ownTag.src).href;
export const wayToRoot = "./" + rawAttribute(ownTag, "src").replace(/[^/]+\/[^/]+$/, "");
export const isOnDisk = location.protocol === "file:";
// A framework that takes over the document expects only its own elements.
ownTag.remove();

// While a router shows another path in this file, the real URL holds that path, so Back and reload find it.
const MOVED = "?__url=";

/** The URL that the page would have on its site now. */
export function currentUrl() {
  const [, query, hash = ""] = /^[^?#]*(\?[^#]*)?(#.*)?$/s.exec(location.href);
  if (query === undefined) return parseUrl(page.url + hash);
  if (!query.startsWith(MOVED)) return parseUrl(page.url.split("?")[0] + (query === "?" ? "" : query) + hash);
  const path = new URLSearchParams(query).get("__url").replace(/^\/?/, "/");
  return parseUrl(parseUrl(page.url).origin + path + hash);
}

export const baseUrl = () => page.base ?? currentUrl().href;
export const hasMoved = () => location.search.startsWith(MOVED);

/** The real URL under which this file stands for `url`. It is the reverse of `currentUrl`. */
export function addressHere(url) {
  const own = parseUrl(page.url);
  const file = location.href.split(/[?#]/)[0];
  const hash = url.hash || (url.href.endsWith("#") ? "#" : "");
  if (url.pathname !== own.pathname) {
    return file + MOVED + encodeURIComponent(url.pathname + url.search).replaceAll("%2F", "/") + hash;
  }
  return file + (url.search === own.search ? "" : url.search || "?") + hash;
}

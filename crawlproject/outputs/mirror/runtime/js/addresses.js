// Turns the URLs that scripts give into references to files, and those back into what the site wrote.
import { addressHere, baseUrl, currentUrl, generatedFolder, page, rootFolder, wayToRoot } from "./page.js";
import { isWeb, parseUrl, withoutHash } from "./patch.js";
import { findEntry, knownEntry, likelyEntry, quotedFile } from "./table.js";

const rewritten = new Map(Object.entries(page.originals ?? {}));
const mapped = new Map();
let rewrittenAs;

export function pathOf(entry, url) {
  const query = entry.isPage && !entry.isExact ? url.search : "";
  return quotedFile(entry) + query + (url.hash || entry.hash);
}

export const isThisDocument = (url) => withoutHash(url.href) === withoutHash(currentUrl().href);
// A script may also have read a file's own address, as from a computed style.
const isInCopy = (value) => value.startsWith(page.url.startsWith(rootFolder) ? generatedFolder : rootFolder);

function remember(local, value) {
  if (local !== value) mapped.set(local, value);
  return local;
}

/** The spelling that the site gave to a reference. */
function originalOf(local) {
  const original = mapped.get(local) ?? rewritten.get(local);
  if (original !== undefined) return original;
  const [address] = local.split("#");
  return rewritten.has(address) ? rewritten.get(address) + local.slice(address.length) : local;
}

function urlToMap(value) {
  const isLocal = /^\s*(#|$)/.test(value) || originalOf(value) !== value || isInCopy(value);
  const url = isLocal ? null : parseUrl(value, baseUrl());
  return isWeb(url) ? url : null;
}

function spell(entry, url, value) {
  const local = wayToRoot + pathOf(entry, url);
  const isRightAlready = parseUrl(value, location.href)?.href === parseUrl(local, location.href).href;
  return isRightAlready ? value : remember(local, value);
}

/** The copy's side of what elements.js, markup.js and styles.js patch. */
export const fileAddresses = {
  originalOf,
  resolve: (value) => parseUrl(originalOf(`${value}`), baseUrl()),
  isMapped: (local) => mapped.has(local),

  rewrittenFrom(original) {
    rewrittenAs ??= new Map([...rewritten].map(([local, it]) => [it, local]));
    return rewrittenAs.get(original) ?? [...mapped].find(([, it]) => it === original)?.[0];
  },

  /** For a link. One that was not saved leads to the live site. */
  ofLink(value) {
    const url = urlToMap(value);
    // A template's placeholder is no URL yet.
    if (!url || /\{\{|\$\{/.test(value)) return value;
    if (isThisDocument(url)) return remember(addressHere(url), value);
    const entry = knownEntry(url);
    if (entry === undefined) return remember(wayToRoot + pathOf(likelyEntry(url), url), value);
    return entry ? spell(entry, url, value) : remember(url.href, value);
  },

  /** For what the page loads. Where a large table has to be guessed at, `correct` gets the true address. */
  ofResource(value, correct) {
    const url = urlToMap(value) ?? (mapped.has(value) ? parseUrl(value) : null);
    if (!isWeb(url) || isInCopy(url.href)) return value;
    const addressOf = (entry) =>
      entry ? spell(entry, url, value) : remember(`${generatedFolder}unsaved?${url.href}`, value);
    const entry = knownEntry(url);
    if (entry !== undefined) return addressOf(entry);
    const likely = addressOf(likelyEntry(url));
    findEntry(url).then((found) => addressOf(found) === likely || correct?.(addressOf(found), likely));
    return likely;
  },
};

// Every move to another saved page is a real page load, so Back and reload are the browser's own.
import { fileAddresses, isThisDocument, pathOf } from "./addresses.js";
import { addressHere, baseUrl, currentUrl, hasMoved, page, rootFolder } from "./page.js";
import { isWeb, parseUrl, patchMethod, patchProperty } from "./patch.js";
import { findEntry, knownEntry } from "./table.js";

let lastMove = 0;

/** Calls `use` at once if it can, since a browser allows a new window only during the user's action. */
export function withEntry(url, use) {
  const entry = knownEntry(url);
  return entry === undefined ? findEntry(url).then(use) : use(entry);
}

export const addressOfPage = (entry, url) => (entry ? rootFolder + pathOf(entry, url) : url.href);

/** `method` is "assign" or "replace". */
export function go(target, method = "assign") {
  const url = fileAddresses.resolve(`${target}`);
  if (!isWeb(url)) return location[method](target);
  if (isThisDocument(url)) return location[method](addressHere(url));
  lastMove = performance.now();
  const isByUser = navigator.userActivation?.isActive;
  withEntry(url, (entry) => {
    // A reader may follow a link to the live site, but a script must not take them there by itself.
    if (entry || isByUser) location[method](addressOfPage(entry, url));
    else console.warn(`Not saved: ${url.href}`);
  });
}

export const hasGoneSince = (time) => page.isLeaving || lastMove >= time;

/** Calls `leave` with a file's address if `url` was saved as another file than this one. */
function ifSavedElsewhere(url, leave) {
  withEntry(url, (entry) =>
    withEntry(
      parseUrl(page.url),
      (own) => entry?.isPage && entry.file !== own?.file && leave(addressOfPage(entry, url)),
    ),
  );
}

function installHistory() {
  for (const method of ["pushState", "replaceState"]) {
    patchMethod(History.prototype, method, (change, state, title, target) => {
      if (page.isLeaving) return;
      const url =
        target === undefined || target === null || target === "" ? null : fileAddresses.resolve(`${target}`);
      if (!isWeb(url)) return change(state, title, target);
      let hasChanged = false;
      if (method === "pushState" && url.pathname !== currentUrl().pathname) {
        ifSavedElsewhere(url, (address) => {
          page.isLeaving = true;
          location[hasChanged ? "replace" : "assign"](address);
        });
      }
      if (!page.isLeaving) change(state, title, addressHere(url));
      hasChanged = true;
    });
  }
  // The router now draws the next page. Its jump to the top would lose the place that Back returns to.
  for (const method of ["scroll", "scrollTo"])
    patchMethod(self, method, (scroll, ...to) => page.isLeaving || scroll(...to));
  // A page from the browser's cache would still show what the router drew.
  addEventListener("pageshow", (event) => event.persisted && page.isLeaving && location.reload());
  if (hasMoved()) ifSavedElsewhere(currentUrl(), (address) => location.replace(address));
}

export function installNavigation() {
  installHistory();
  // It would show routers the file's URL. Without it they use `history`.
  Object.defineProperty(self, "navigation", { value: undefined, writable: true, configurable: true });
  patchMethod(self, "open", (open, target, ...rest) =>
    open(target ? fileAddresses.ofLink(`${target}`) : target, ...rest),
  );
  patchMethod(self, "postMessage", (post, message, origin, ...rest) =>
    post(message, origin === currentUrl().origin ? "*" : origin, ...rest),
  );
  const ofThisPage = (read) => ({
    get(get) {
      return (this.ownerDocument ?? this) === document ? read() : get();
    },
  });
  patchProperty(
    Document.prototype,
    "URL",
    ofThisPage(() => currentUrl().href),
  );
  patchProperty(
    Document.prototype,
    "documentURI",
    ofThisPage(() => currentUrl().href),
  );
  patchProperty(Document.prototype, "domain", { ...ofThisPage(() => currentUrl().hostname), set() {} });
  patchProperty(Node.prototype, "baseURI", ofThisPage(baseUrl));
  for (const name of ["oldURL", "newURL"]) {
    patchProperty(HashChangeEvent.prototype, name, {
      get: (get) => get().replace(/^[^#]*/, () => currentUrl().href.split("#")[0]),
    });
  }
}

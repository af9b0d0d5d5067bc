// Clicks on links. The page's handlers see them first, since a link may open a menu or a picture.
import { fileAddresses, isThisDocument } from "./addresses.js";
import { rawAttribute } from "./dom.js";
import { addressOfPage, go, hasGoneSince, withEntry } from "./navigation.js";
import { currentUrl } from "./page.js";
import { isWeb } from "./patch.js";
import { knownEntry } from "./table.js";

const ROUTER_MILLISECONDS = 3000;
let lastClick = null;

const linkOf = (event) => event.composedPath().find((it) => it.matches?.("a[href],area[href]"));

/** The crawl has already set the page's own links, and only those that scripts made are in doubt. */
function scriptMadeUrl(link) {
  const value = link && rawAttribute(link, "href");
  const url =
    value && (fileAddresses.isMapped(value) || value.startsWith("/")) && fileAddresses.resolve(value);
  return isWeb(url) ? url : null;
}

/** The page's query may have changed since the link was made, or more of the table may have come. */
function refreshLink(event) {
  const link = linkOf(event);
  if (scriptMadeUrl(link)) link.setAttribute("href", link.getAttribute("href"));
}

/** A router may fetch a page's data before it moves. If that was not saved, the page's own file opens. */
export function noteFailedRequest(url) {
  const { event, target, time } = lastClick ?? {};
  if (!event?.defaultPrevented || performance.now() - time > ROUTER_MILLISECONDS) return;
  const stem = target.pathname.replace(/\/$|\.html$/, "");
  if (url.origin === currentUrl().origin && url.pathname.includes(stem) && !isThisDocument(target)) {
    lastClick = null;
    // Most routers then load the page by themselves.
    const rescue = (entry) => entry?.isPage && !hasGoneSince(time) && go(target);
    setTimeout(withEntry, 200, target, rescue);
  }
}

export function installClicks() {
  addEventListener(
    "pointerover",
    (event) => {
      const url = scriptMadeUrl(linkOf(event));
      if (url) withEntry(url, () => {});
    },
    true,
  );
  for (const type of ["click", "auxclick", "contextmenu"]) addEventListener(type, refreshLink, true);
  addEventListener(
    "click",
    (event) => {
      const link = linkOf(event);
      const target = link && fileAddresses.resolve(rawAttribute(link, "href"));
      lastClick = isWeb(target) ? { event, target, time: performance.now() } : null;
      const url = scriptMadeUrl(link);
      if (!url || isThisDocument(url) || knownEntry(url) !== undefined) return;
      // The table has yet to tell the file. This listener is added late, so it comes after the page's own.
      addEventListener(
        "click",
        (same) => {
          if (same !== event || event.defaultPrevented) return;
          event.preventDefault();
          const where = event.ctrlKey || event.metaKey ? "_blank" : link.target || "_self";
          withEntry(url, (entry) => open(addressOfPage(entry, url), where));
        },
        { once: true },
      );
    },
    true,
  );
}

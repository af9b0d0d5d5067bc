// Synchronous `XMLHttpRequest`, which cannot wait for a twin. The request fails once, and the tab remembers its
// file. From then on that twin loads before the page's scripts, and a page that was still loading starts again.
import { rootFolder } from "./page.js";
import { findEntry, knownEntry, likelyEntry } from "./table.js";
import { fileInTwin, readSaved, twinAddress } from "./twins.js";

const EARLY_TWINS = `copy-early-twins ${rootFolder}`;
const filesAtHand = new Map();

function earlyTwins() {
  try {
    return JSON.parse(sessionStorage.getItem(EARLY_TWINS) ?? "[]");
  } catch {
    return null; // The reader has turned storage off.
  }
}

export function loadEarlyTwins() {
  for (const address of earlyTwins() ?? []) document.write(`<script src="${address}" data-twin></script>`);
}

async function haveAtHand(url) {
  const isLoading = document.readyState !== "complete";
  const entry = await findEntry(url);
  const listed = earlyTwins();
  if (!entry?.hasTwin) return;
  if (listed && !listed.includes(twinAddress(entry)) && document.contentType === "text/html") {
    sessionStorage.setItem(EARLY_TWINS, JSON.stringify([...listed, twinAddress(entry)]));
    if (isLoading) return location.reload();
  }
  filesAtHand.set(twinAddress(entry), await readSaved(url));
}

/** A saved file, if it is at hand. */
export function readAtOnce(url) {
  for (const script of document.querySelectorAll("script[data-twin]")) {
    if (script.contents) filesAtHand.set(script.attributes.src.value, fileInTwin(script.contents));
    script.remove();
  }
  const file = filesAtHand.get(twinAddress(knownEntry(url) ?? likelyEntry(url)));
  if (!file) haveAtHand(url);
  return file;
}

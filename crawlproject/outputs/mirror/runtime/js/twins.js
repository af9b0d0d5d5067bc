// Reads saved files. From disk that takes a file's twin: a script that holds its bytes.
import { loadGenerated, setRawAttribute } from "./dom.js";
import { generatedFolder, isOnDisk, page, rootFolder } from "./page.js";
import { findEntry, quotedFile } from "./table.js";

const nativeFetch = fetch.bind(self);
const READING_FRAME = "copy-reading";
let lastPageRead = Promise.resolve();

export const twinAddress = (entry) => `${generatedFolder}twins/${quotedFile(entry)}.twin.js`;

export function fileInTwin({ url, type, text, base64 }) {
  if (text !== undefined) return { url, type, body: text };
  const binary = atob(base64);
  const body = new Uint8Array(binary.length);
  for (let index = 0; index < body.length; index++) body[index] = binary.charCodeAt(index);
  return { url, type, body };
}

async function fromServer(entry, url) {
  const response = await nativeFetch(rootFolder + quotedFile(entry));
  if (!response.ok) throw new TypeError(`${entry.file} is missing from this copy`);
  return {
    url: url.href,
    type: response.headers.get("Content-Type") ?? "",
    body: await response.arrayBuffer(),
  };
}

/** Twins of all pages would double the copy. Instead a page's own runtime hands over its source. */
function fromFrame(entry, url) {
  const read = (resolve, reject) => {
    const frame = Object.assign(document.createElement("iframe"), { name: READING_FRAME, hidden: true });
    const listening = new AbortController();
    const finish = (settle, outcome) => {
      listening.abort();
      frame.remove();
      settle(outcome);
    };
    const onMessage = (event) => {
      if (event.source !== frame.contentWindow) return;
      event.stopImmediatePropagation();
      finish(resolve, { url: url.href, type: "text/html; charset=utf-8", body: event.data });
    };
    addEventListener("message", onMessage, { capture: true, signal: listening.signal });
    frame.onload = () => setTimeout(finish, 5000, reject, new TypeError(`${entry.file} cannot be read`));
    setRawAttribute(frame, "src", rootFolder + quotedFile(entry));
    document.documentElement.append(frame);
  };
  // One at a time, since a search may ask for hundreds.
  const reading = lastPageRead.then(() => new Promise(read));
  lastPageRead = reading.catch(() => {});
  return reading;
}

/** The other side of `fromFrame`. True if this page was opened only to be read. */
export function handOverSource() {
  // On a web server, any site could frame the page. There the server hands out the source.
  if (!isOnDisk || self.name !== READING_FRAME || parent === self) return false;
  const start = `<!doctype html>${document.documentElement.outerHTML.replace(/<\/head>.*$/s, "")}`;
  // The rest of the page becomes text, so it runs and loads nothing.
  document.write("<plaintext>");
  addEventListener("DOMContentLoaded", () => parent.postMessage(start + document.body.textContent, "*"));
  return true;
}

/** A saved file as `{url, type, body}`, where the body is text or bytes. Never asks the network. */
export async function readSaved(url, isHeadOnly = false) {
  if (page.isLeaving) await new Promise(() => {});
  const entry = await findEntry(url);
  // A query may well ask a page's URL for something else than the page.
  if (!entry || (entry.isPage && entry.ignoresQuery)) {
    console.warn(`Not saved: ${url.href}`);
    throw new TypeError(`${url.href} is not in this copy`);
  }
  if (isHeadOnly && !entry.hasTwin) return { url: url.href, type: entry.isPage ? "text/html" : "", body: "" };
  if (entry.hasTwin) return fileInTwin(await loadGenerated(twinAddress(entry)));
  if (!isOnDisk) return fromServer(entry, url);
  if (entry.hasRuntime) return fromFrame(entry, url);
  throw new TypeError(`${url.href} can be read by scripts only through a web server`);
}

// The runtime under `serve`. Pages have their original paths there, so only URLs that name a host are mapped.
/* global COPY */
import { installElements } from "./elements.js";
import { installMarkup } from "./markup.js";
import { isWeb, parseUrl, patchMethod } from "./patch.js";
import { seal } from "./seal.js";
import { installStyles, mapStylesOf } from "./styles.js";
import { watch } from "./watcher.js";

const servedOriginals = new Map();

function servedAddress(value, isLink) {
  const url = parseUrl(value, document.baseURI);
  if (!isWeb(url) || url.origin === location.origin) return value;
  const isOwnSite = url.host.replace(/^www\./, "") === COPY.site;
  if (isLink && !isOwnSite) return value;
  const local =
    location.origin + (isOwnSite ? "" : `/_hosts/${url.host}`) + url.pathname + url.search + url.hash;
  servedOriginals.set(local, value);
  return local;
}

const servedAddresses = {
  originalOf: (local) => servedOriginals.get(local) ?? local,
  resolve: (value) => parseUrl(value, document.baseURI),
  ofLink: (value) => servedAddress(value, true),
  ofResource: (value) => servedAddress(value, false),
};

document.currentScript.remove();
seal(COPY.isWhole);
for (const part of [installElements, installMarkup, installStyles]) part(servedAddresses);
patchMethod(self, "fetch", (nativeFetch, input, options) => {
  if (!(input instanceof Request)) return nativeFetch(servedAddress(`${input}`), options);
  const local = servedAddress(input.url);
  return nativeFetch(local === input.url ? input : new Request(local, input), options);
});
patchMethod(XMLHttpRequest.prototype, "open", (open, method, url, ...rest) =>
  open(method, servedAddress(`${url}`), ...rest),
);

function isSavedPage(url) {
  const request = new XMLHttpRequest();
  request.open("HEAD", url, false);
  request.send();
  return request.status === 200 && request.getResponseHeader("Content-Type").includes("html");
}

// As on disk, a move to another saved page loads that page, since the router's data may not be saved.
let isLeaving = false;
patchMethod(History.prototype, "pushState", (push, state, title, target) => {
  const url = parseUrl(target ?? "", document.baseURI);
  if (isLeaving) return;
  isLeaving = Boolean(target) && url.pathname !== location.pathname && isSavedPage(url);
  if (isLeaving) location.assign(url);
  else push(state, title, target);
});
patchMethod(History.prototype, "replaceState", (replace, ...entry) => isLeaving || replace(...entry));
addEventListener(
  "DOMContentLoaded",
  () => {
    let isFromPage = true;
    watch('[style*="url("],style', ["style"], (element) => mapStylesOf(servedAddresses, element, isFromPage));
    isFromPage = false;
  },
  { capture: true, once: true },
);

// The runtime of a saved page. It comes before the page's own scripts, and lets them run as on their site.
/* global COPY */
import { fileAddresses } from "./addresses.js";
import { installClicks, noteFailedRequest } from "./clicks.js";
import { installElements } from "./elements.js";
import { installForms } from "./forms.js";
import { resolveSpecifier } from "./import_maps.js";
import { installCopyFunction, standInLocation } from "./location.js";
import { installMarkup } from "./markup.js";
import { Modules } from "./modules.js";
import { go, installNavigation } from "./navigation.js";
import { baseUrl, currentUrl, isOnDisk, page } from "./page.js";
import { MODULE_TYPE, installPageModules, prepareScript } from "./page_modules.js";
import { parseUrl } from "./patch.js";
import { installRequests } from "./requests.js";
import { seal } from "./seal.js";
import { installSelectors } from "./selectors.js";
import { showSprite } from "./sprites.js";
import { installStorage } from "./storage.js";
import { installStyles, mapStylesOf } from "./styles.js";
import { loadEarlyTwins, readAtOnce } from "./sync_reads.js";
import { handOverSource, readSaved } from "./twins.js";
import { watch } from "./watcher.js";
import { installWorkers } from "./workers.js";

function watchElements(modules) {
  let isFromPage = true;
  const selector = `[style*="url("],style,use,script[type="${MODULE_TYPE}"]`;
  const start = () =>
    watch(selector, ["style", "href", "src"], (element) => {
      mapStylesOf(fileAddresses, element, isFromPage);
      if (element.localName === "use" && isOnDisk) showSprite(element).catch(console.warn);
      if (element.localName === "script" && !isFromPage) prepareScript(modules, element)();
    });
  // Watching slows the parser, so it starts late unless the page's own markup needs it.
  if (page.watch) start();
  addEventListener(
    "DOMContentLoaded",
    () => {
      if (!page.watch) start();
      isFromPage = false;
    },
    { capture: true, once: true },
  );
}

function install() {
  const modules = new Modules(readSaved, resolveSpecifier);
  const moves = {
    assign: (url) => go(url),
    replace: (url) => go(url, "replace"),
    reload: () => location.reload(),
  };
  const read = (url, isHeadOnly) =>
    readSaved(url, isHeadOnly).catch((error) => {
      noteFailedRequest(url);
      throw error;
    });
  const setBase = (value) => {
    page.base = parseUrl(value, currentUrl())?.href;
    return null;
  };
  const addresses = { ...fileAddresses, moduleType: MODULE_TYPE, setBase, isLeaving: () => page.isLeaving };

  seal(COPY.isWhole);
  loadEarlyTwins();
  if (isOnDisk) installStorage();
  installCopyFunction(standInLocation(currentUrl, moves), (url = baseUrl()) => modules.meta(url));
  installRequests(fileAddresses.resolve, read, readAtOnce);
  for (const part of [installElements, installMarkup, installStyles, installSelectors]) part(addresses);
  for (const part of [installNavigation, installClicks, installForms, installWorkers]) part();
  watchElements(modules);
  installPageModules(modules);
}

if (!handOverSource()) install();

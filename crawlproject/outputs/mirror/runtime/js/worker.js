// What runs in a worker before its own script. workers.js is the page's side.
import { installCopyFunction, standInLocation } from "./location.js";
import { Modules, specifiedUrl } from "./modules.js";
import { createObjectURL, parseUrl, patchMethod } from "./patch.js";
import { installRequests } from "./requests.js";

async function startWorker({ url, base, isModule, files }, pagePort) {
  let isHalted = false;
  const resolve = (target) => parseUrl(target, base);
  const notSaved = (href) => new TypeError(`${href} is not in this copy`);

  const read = (target) =>
    new Promise((done, fail) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = ({ data }) => (data ? done(data) : fail(notSaved(target.href)));
      pagePort.postMessage([target.href], [port2]);
    });

  function readNow(...targets) {
    const missing = targets.map((it) => it.href).filter((href) => !files.has(href));
    if (missing.length && !isHalted) pagePort.postMessage(missing);
    isHalted ||= missing.length > 0;
    return files.get(targets[0].href);
  }

  const nativeImport = importScripts.bind(self);
  const run = (file) => nativeImport(createObjectURL(new Blob([file.body], { type: "text/javascript" })));
  self.importScripts = (...targets) => {
    const urls = targets.map(resolve);
    const remote = urls.filter((it) => it.protocol !== "blob:" && it.protocol !== "data:");
    if (remote.length) readNow(...remote);
    for (const it of urls) {
      if (!remote.includes(it)) nativeImport(it);
      else if (files.get(it.href)) run(files.get(it.href));
      else throw notSaved(it.href);
    }
  };
  // What a halted worker says would come from a script that lacks a file.
  patchMethod(self, "postMessage", (post, ...message) => void (isHalted || post(...message)));
  for (const type of ["error", "unhandledrejection"]) {
    addEventListener(type, (event) => isHalted && event.preventDefault());
  }

  const modules = new Modules(read, specifiedUrl);
  installRequests(resolve, read, readNow);
  installCopyFunction(
    standInLocation(() => parseUrl(base)),
    (own = base) => modules.meta(own),
  );
  const file = await read(parseUrl(url));
  if (!isModule) return run(file);
  await modules.run(await modules.load(parseUrl(base), await new Blob([file.body]).text()));
}

// The first message holds the settings. The others wait until the worker's script can hear them.
let waiting = null;
function holdMessage(event) {
  event.stopImmediatePropagation();
  if (waiting) return waiting.push(event);
  waiting = [];
  startWorker(event.data, event.ports[0])
    .catch(reportError)
    .then(() => {
      removeEventListener("message", holdMessage);
      for (const { data, ports } of waiting)
        dispatchEvent(new MessageEvent("message", { data, ports: [...ports] }));
    });
}
addEventListener("message", holdMessage);

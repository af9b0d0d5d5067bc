// Runs the page's module scripts in their order, and holds back the events that must come after them.
import { fileAddresses } from "./addresses.js";
import { rawAttribute, setRawAttribute } from "./dom.js";
import { baseUrl } from "./page.js";
import { parseUrl, patchProperty } from "./patch.js";

export const MODULE_TYPE = "copy/module";
const DEFERRED_TYPE = "copy/deferred";
const startedScripts = new WeakSet();

function runDeferred(script) {
  return new Promise((resolve) => {
    const fresh = document.createElement("script");
    for (const { name, value } of script.attributes) setRawAttribute(fresh, name, value);
    fresh.removeAttribute("type");
    for (const event of ["load", "error"]) fresh.addEventListener(event, resolve);
    script.replaceWith(fresh);
  });
}

/** Starts to load a script, and gives the function that runs it. */
export function prepareScript(modules, script) {
  const source = rawAttribute(script, "src");
  if (startedScripts.has(script) || (source === null && !script.text)) return () => {};
  startedScripts.add(script);
  if (script.type === DEFERRED_TYPE) return () => runDeferred(script);
  const loading =
    source === null
      ? modules.load(parseUrl(baseUrl()), script.text)
      : modules.load(fileAddresses.resolve(source));
  loading.catch(() => {});
  return async () => {
    let module;
    try {
      module = await loading;
    } catch (error) {
      console.error(error);
      script.dispatchEvent(new Event("error"));
      return;
    }
    modules.run(module).catch(reportError);
    // A browser does not wait for a top-level `await`, but it lets a script's microtasks run before the next.
    await new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = resolve;
      port2.postMessage(null);
    });
    if (source !== null) script.dispatchEvent(new Event("load"));
  };
}

export function installPageModules(modules) {
  let isHolding = false;
  const held = [];
  patchProperty(Document.prototype, "readyState", {
    get(get) {
      return isHolding && this === document ? "interactive" : get();
    },
  });

  async function runScripts() {
    const scripts = [
      ...document.querySelectorAll(`script[type="${MODULE_TYPE}"],script[type="${DEFERRED_TYPE}"]`),
    ];
    if (!scripts.length) return;
    isHolding = true;
    for (const run of scripts.map((script) => prepareScript(modules, script))) await run();
    const release = (event) => event && event.target.dispatchEvent(new Event(event.type, event));
    release(held.shift());
    isHolding = false;
    held.forEach(release);
  }

  function hold(event) {
    if (!event.isTrusted || (event.target !== document && event.target !== self)) return;
    // By now the browser has run the deferred scripts that stand before the first module.
    if (event.type === "DOMContentLoaded") runScripts();
    if (!isHolding) return;
    event.stopImmediatePropagation();
    const target = event.type === "load" || event.type === "pageshow" ? self : document;
    held.push({ type: event.type, bubbles: event.bubbles, target });
  }
  for (const type of ["DOMContentLoaded", "readystatechange", "load", "pageshow"])
    addEventListener(type, hold, true);
}

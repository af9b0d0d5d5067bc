// Lets a selector such as `a[href="/guide"]` find the element whose reference was rewritten.
import { patchMethod } from "./patch.js";

const BY_URL = /\[(href|src)=(["'])([^"'\\]+)\2\]/g;

export function installSelectors(addresses) {
  function widened(selector) {
    if (typeof selector !== "string" || !selector.includes("=")) return selector;
    return selector.replace(BY_URL, (test, name, _, original) => {
      const local = addresses.rewrittenFrom(original);
      return local === undefined ? test : `:is(${test},[${name}="${CSS.escape(local)}"])`;
    });
  }
  for (const owner of [Document.prototype, Element.prototype]) {
    for (const method of ["querySelector", "querySelectorAll"]) {
      patchMethod(owner, method, (find, selector) => find(widened(selector)));
    }
  }
}

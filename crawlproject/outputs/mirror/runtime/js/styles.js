// The URLs in CSS that scripts write.
import { rawAttribute, setRawAttribute } from "./dom.js";
import { parseUrl, patchConstructor, patchMethod, patchProperty } from "./patch.js";

const CSS_URL = /(url\(\s*|@import\s*(?=["']))(?:"([^"]*)"|'([^']*)'|([^"')\s]+))/gi;
// A copy may be served at its site's own address, where a file's URL would pass for one that is to be mapped.
const mappedInCss = new Set();
const WITH_URLS = [
  "cssText",
  "background",
  "backgroundImage",
  "background-image",
  "borderImage",
  "content",
  "cursor",
  "listStyleImage",
  "mask",
  "maskImage",
];

/** With `isFromPage`, the crawl may have left a URL pointing at the web on purpose, and it stays so. */
export function mappedCss(addresses, css, isFromPage = false) {
  if (!/url\(|@import/i.test(css)) return css;
  return css.replace(CSS_URL, (token, opening, double, single, bare) => {
    const value = (double ?? single ?? bare).replace(/\\([\da-f]{1,6})\s?|\\(.)/gi, (_, code, character) =>
      code ? String.fromCodePoint(Math.min(parseInt(code, 16), 0x10ffff)) : character,
    );
    if (/^(#|data:|blob:|$)|^https?:\/\/www\.w3\.org\//i.test(value)) return token;
    if (mappedInCss.has(value) || (isFromPage && /^https?:/i.test(value))) return token;
    // A relative URL in a custom property would be resolved against the style sheet that uses it.
    const address = parseUrl(addresses.ofResource(value), location.href)?.href;
    mappedInCss.add(address);
    return address === undefined || address === value ? token : `${opening}"${address}"`;
  });
}

/** Maps what reached a style attribute or a <style> element by a way that cannot be patched. */
export function mapStylesOf(addresses, element, isFromPage) {
  const style = rawAttribute(element, "style");
  const local = style && mappedCss(addresses, style, isFromPage);
  if (local !== style) setRawAttribute(element, "style", local);
  if (element.localName !== "style") return;
  for (const text of element.childNodes) {
    const css = mappedCss(addresses, text.textContent, isFromPage);
    if (css !== text.textContent) text.textContent = css;
  }
}

export function installStyles(addresses) {
  const map = (css) => (typeof css === "string" ? mappedCss(addresses, css) : css);
  for (const owner of new Set([
    CSSStyleDeclaration.prototype,
    Object.getPrototypeOf(document.createElement("p").style),
  ])) {
    for (const name of WITH_URLS) patchProperty(owner, name, { set: (set, css) => set(map(css)) });
  }
  patchMethod(CSSStyleDeclaration.prototype, "setProperty", (set, name, css, ...rest) =>
    set(name, map(css), ...rest),
  );
  for (const method of ["insertRule", "replace", "replaceSync"]) {
    patchMethod(CSSStyleSheet.prototype, method, (change, css, ...rest) => change(map(css), ...rest));
  }
  patchConstructor("FontFace", (family, source, ...rest) => [family, map(source), ...rest]);
}

// The page as it stands, as HTML that looks the same without its scripts.
/* global crawl, select, shadowRoots */

const startUrl = location.href;
const rulesOf = (sheet) => [...sheet.cssRules].map((rule) => rule.cssText).join("\n");

crawl.snapshot = () => {
  const undo = [];
  const add = (parent, tag, properties) => {
    const element = Object.assign(document.createElement(tag), properties);
    tag === "base" ? parent.prepend(element) : parent.append(element);
    undo.push(() => element.remove());
  };
  const root = document.documentElement;
  const head = document.head ?? root;

  // Rules that scripts insert are in no element's text.
  for (const style of select("style")) {
    if (!style.textContent.trim() && style.sheet?.cssRules.length)
      add(style.parentNode, "style", { textContent: rulesOf(style.sheet) });
  }
  for (const owner of [document, ...shadowRoots]) {
    for (const sheet of owner.adoptedStyleSheets)
      add(owner === document ? head : owner, "style", { textContent: rulesOf(sheet) });
  }
  // A router may have changed the address, against which relative links resolve.
  const folderOf = (url) => new URL(".", url).href;
  if (folderOf(location.href) !== folderOf(startUrl) && !document.querySelector("base[href]"))
    add(head, "base", { href: location.href });

  const opening = root.cloneNode(false).outerHTML.replace(/<\/html>$/, "");
  const html = `${document.compatMode === "BackCompat" ? "" : "<!doctype html>"}${opening}${root.getHTML({ shadowRoots })}</html>`;
  undo.forEach((step) => step());
  return html.toWellFormed();
};

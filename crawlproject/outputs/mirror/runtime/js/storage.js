// On `file:`, Chromium keeps no cookies and Firefox gives each file a storage of its own. Without this a
// choice such as dark mode would be lost on the next page.
import { rootFolder } from "./page.js";
import { patchProperty } from "./patch.js";

function keepCookiesInStorage() {
  const key = `copy-cookies ${rootFolder}`;
  const living = () =>
    JSON.parse(localStorage.getItem(key) ?? "[]").filter(({ end }) => (end ?? Infinity) > Date.now());
  patchProperty(Document.prototype, "cookie", {
    get: () =>
      living()
        .map(({ pair }) => pair)
        .join("; "),
    set(_, cookie) {
      const [pair, ...attributes] = `${cookie}`.split(";").map((it) => it.trim());
      const attribute = (name) =>
        attributes.find((it) => it.toLowerCase().startsWith(`${name}=`))?.slice(name.length + 1);
      const age = attribute("max-age");
      const end = age === undefined ? Date.parse(attribute("expires")) : Date.now() + age * 1000;
      const others = living().filter((it) => it.pair.split("=")[0] !== pair.split("=")[0]);
      localStorage.setItem(key, JSON.stringify([...others, { pair, end }]));
    },
  });
}

/** A tab's `sessionStorage` is shared by all files, so it carries the storage from page to page. */
function carryStorageAlong() {
  const key = `copy-storage ${rootFolder}`;
  const carried = sessionStorage.getItem(key);
  if (carried) {
    localStorage.clear();
    for (const [name, value] of JSON.parse(carried)) localStorage.setItem(name, value);
  }
  const pack = () => sessionStorage.setItem(key, JSON.stringify(Object.entries(localStorage)));
  // The next page may start before `pagehide`.
  for (const type of ["beforeunload", "pagehide"]) addEventListener(type, pack);
}

export function installStorage() {
  try {
    if (self === top && navigator.userAgent.includes("Firefox/")) carryStorageAlong();
    if (localStorage) keepCookiesInStorage();
  } catch (error) {
    // The reader has turned storage off, or it is full.
    console.warn(error);
  }
}

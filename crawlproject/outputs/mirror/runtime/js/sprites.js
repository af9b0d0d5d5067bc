// `<use href="icons.svg#name">`, which browsers refuse on `file:`. The file is put into the page instead.
import { fileAddresses } from "./addresses.js";
import { rawAttribute, setRawAttribute } from "./dom.js";
import { isWeb, withoutHash } from "./patch.js";
import { readSaved } from "./twins.js";

const spriteSheets = new Map();

/** Gives the prefix that keeps the sheet's ids apart from the page's. */
async function inlineSheet(url, prefix) {
  const source = await new Blob([(await readSaved(url)).body]).text();
  const sheet = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
  for (const element of [sheet, ...sheet.querySelectorAll("*")]) {
    for (const attribute of element.attributes) {
      if (attribute.name === "id") attribute.value = prefix + attribute.value;
      else if (attribute.localName === "href") attribute.value = attribute.value.replace(/^#/, `#${prefix}`);
      else attribute.value = attribute.value.replace(/url\(\s*["']?#/g, `$&${prefix}`);
    }
    if (element.localName === "style")
      element.textContent = element.textContent.replace(/url\(\s*["']?#/g, `$&${prefix}`);
  }
  const holder = document.createElement("div");
  // Gradients stop working under `display: none`.
  holder.style.cssText = "position:absolute;width:0;height:0;overflow:hidden";
  holder.ariaHidden = "true";
  holder.append(sheet);
  document.documentElement.append(holder);
  sheet.id ||= prefix;
  return { prefix, sheet };
}

export async function showSprite(use) {
  const name = use.hasAttribute("href") ? "href" : "xlink:href";
  const value = rawAttribute(use, name);
  const url = value && !value.startsWith("#") ? fileAddresses.resolve(value) : null;
  if (!isWeb(url)) return;
  const key = withoutHash(url.href);
  if (!spriteSheets.has(key)) spriteSheets.set(key, inlineSheet(url, `copy-sprite-${spriteSheets.size}-`));
  const { prefix, sheet } = await spriteSheets.get(key);
  if (rawAttribute(use, name) === value)
    setRawAttribute(use, name, `#${url.hash ? prefix + url.hash.slice(1) : sheet.id}`);
}

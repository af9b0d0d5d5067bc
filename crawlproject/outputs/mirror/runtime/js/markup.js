// HTML that scripts insert as text. It is mapped before it is parsed, since parsing starts its loads.
import { mappedAttribute } from "./elements.js";
import { patchMethod, patchProperty } from "./patch.js";
import { mappedCss } from "./styles.js";

const MAY_HOLD_URL = /(?:src|srcset|href|poster|data|type)\s*=|url\(|@import/i;
const TAG_REST = String.raw`((?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*)>`;
const TOKEN = new RegExp(
  String.raw`<!--.*?-->|<(script|style|textarea)(?=[\s>])${TAG_REST}(.*?)(?=</\1|$)|<([a-z][^\s/>]*)${TAG_REST}`,
  "gis",
);
const ATTRIBUTE = /([^\s=/]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*)))?/g;
const setInnerHtml = Object.getOwnPropertyDescriptor(Element.prototype, "innerHTML").set;

function withoutEntities(value) {
  if (!value.includes("&")) return value;
  const holder = document.createElement("template");
  setInnerHtml.call(holder, `<p title="${value.replaceAll('"', "&quot;")}"></p>`);
  return holder.content.firstChild.title;
}

function mappedTag(addresses, tag, attributes) {
  const rest = attributes.replace(ATTRIBUTE, (attribute, name, double, single, bare) => {
    const value = withoutEntities(double ?? single ?? bare ?? "");
    const local = mappedAttribute(addresses, tag.toLowerCase(), name.toLowerCase(), value);
    if (local === value) return attribute;
    return local === null ? "" : `${name}="${local.replaceAll("&", "&amp;").replaceAll('"', "&quot;")}"`;
  });
  return `<${tag}${rest}>`;
}

function mappedHtml(addresses, html) {
  if (!MAY_HOLD_URL.test(html)) return html;
  return `${html}`.replace(TOKEN, (token, rawTag, rawAttributes, text, tag, attributes) => {
    if (tag) return mappedTag(addresses, tag, attributes);
    if (!rawTag) return token;
    const content = rawTag.toLowerCase() === "style" ? mappedCss(addresses, text) : text;
    return mappedTag(addresses, rawTag, rawAttributes) + content;
  });
}

export function installMarkup(addresses) {
  const map = (html) => mappedHtml(addresses, html);
  patchProperty(Element.prototype, "innerHTML", {
    set(set, html) {
      if (this.localName === "style") set(mappedCss(addresses, `${html ?? ""}`));
      else set(this.localName === "script" || this.localName === "textarea" ? html : map(html));
    },
  });
  patchProperty(Element.prototype, "outerHTML", { set: (set, html) => set(map(html)) });
  patchProperty(ShadowRoot.prototype, "innerHTML", { set: (set, html) => set(map(html)) });
  patchMethod(Element.prototype, "insertAdjacentHTML", (insert, place, html) => insert(place, map(html)));
  patchMethod(Element.prototype, "setHTMLUnsafe", (set, html, ...rest) => set(map(html), ...rest));
  patchMethod(Range.prototype, "createContextualFragment", (create, html) => create(map(html)));
  patchMethod(DOMParser.prototype, "parseFromString", (parse, text, type) =>
    parse(type === "text/html" ? map(text) : text, type),
  );
  for (const method of ["write", "writeln"]) {
    patchMethod(Document.prototype, method, (write, ...pieces) => write(map(pieces.join(""))));
  }
}

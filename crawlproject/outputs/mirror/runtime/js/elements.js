// Attributes that hold URLs: scripts read and write the site's URLs, while the browser sees the copy's.
import { rawAttribute, setRawAttribute } from "./dom.js";
import { URL_PARTS, patchConstructor, patchMethod, patchProperty } from "./patch.js";
import { mappedCss } from "./styles.js";

const URL_ATTRIBUTES = {
  a: ["href", "xlink:href"],
  area: ["href"],
  audio: ["src"],
  embed: ["src"],
  frame: ["src"],
  iframe: ["src"],
  image: ["href", "xlink:href"],
  img: ["src", "srcset"],
  input: ["src"],
  link: ["href", "imagesrcset"],
  object: ["data"],
  script: ["src"],
  source: ["src", "srcset"],
  track: ["src"],
  use: ["href", "xlink:href"],
  video: ["src", "poster"],
};
const SRCSET_CANDIDATE = /([^\s,]\S*?)(,+(?=\s|$)|\s[^,]*|$)/g;
const HINT = /\b(modulepreload|prefetch|prerender|preconnect)\b/i;
const lastSet = new WeakMap();

const holdsUrl = (tag, name) => Object.hasOwn(URL_ATTRIBUTES, tag) && URL_ATTRIBUTES[tag].includes(name);

/** The value that an attribute must have in the copy, or null if it must not be there. */
export function mappedAttribute(addresses, tag, name, value, element) {
  if (name === "style") return mappedCss(addresses, value);
  if (tag === "link" && name === "rel" && HINT.test(value))
    return `copy-${value.trim().replace(/\s+/g, "-")}`;
  if (tag === "script" && name === "type" && value === "module") return addresses.moduleType ?? value;
  // From disk every CORS request fails, and an edited file no longer has its hash.
  if ((name === "crossorigin" || name === "integrity") && Object.hasOwn(URL_ATTRIBUTES, tag)) return null;
  if (tag === "base" && name === "href" && addresses.setBase) return addresses.setBase(value);
  if (!holdsUrl(tag, name)) return value;
  if (tag === "a" || tag === "area") return addresses.ofLink(value);
  // A router that draws the next page would start loads that the move then cuts off.
  if (addresses.isLeaving?.()) return null;
  const correct = (right, guessed) => {
    const now = element && rawAttribute(element, name);
    if (now?.includes(guessed))
      setRawAttribute(
        element,
        name,
        now.replace(guessed, () => right),
      );
  };
  if (!name.endsWith("srcset")) return addresses.ofResource(value, correct);
  return value.replace(SRCSET_CANDIDATE, (_, url, rest) => addresses.ofResource(url, correct) + rest);
}

export function installElements(addresses) {
  function write(element, name, value, set) {
    const text = `${value}`;
    const local = mappedAttribute(addresses, element.localName, name, text, element);
    if (local === null) return;
    if (local !== text) lastSet.set(element, { ...lastSet.get(element), [name]: [local, text] });
    set(local === text ? value : local);
  }

  function read(element, name, local) {
    if (local === null || !holdsUrl(element.localName, name)) return local;
    const [was, original] = lastSet.get(element)?.[name] ?? [];
    return was === local ? original : addresses.originalOf(local);
  }

  function urlIn(element, name) {
    const value = read(element, name, rawAttribute(element, name));
    return value === null || (value === "" && name !== "href") ? null : addresses.resolve(value);
  }

  patchMethod(Element.prototype, "setAttribute", function (set, name, value) {
    write(this, `${name}`.toLowerCase(), value, (local) => set(name, local));
  });
  patchMethod(Element.prototype, "setAttributeNS", function (set, namespace, name, value) {
    write(this, name, value, (local) => set(namespace, name, local));
  });
  patchMethod(Element.prototype, "getAttribute", function (get, name) {
    return read(this, name, get(name));
  });

  for (const [tag, names] of Object.entries({ ...URL_ATTRIBUTES, base: ["href"] })) {
    // A media element has most of its properties from its parent class.
    const own = Object.getPrototypeOf(document.createElement(tag));
    for (const owner of tag === "video" ? [own, HTMLMediaElement.prototype] : [own]) {
      for (const property of [...names, "imageSrcset", "crossOrigin", "integrity", "rel", "type"]) {
        const name = property.toLowerCase();
        const isUrl = names.includes(property) && property !== "srcset";
        patchProperty(owner, property, {
          get:
            isUrl &&
            function (get) {
              return urlIn(this, name)?.href ?? get();
            },
          set(set, value) {
            write(this, name, value, set);
          },
        });
      }
    }
  }

  for (const owner of [HTMLAnchorElement.prototype, HTMLAreaElement.prototype]) {
    for (const part of URL_PARTS) {
      patchProperty(owner, part, {
        get(get) {
          return urlIn(this, "href")?.[part] ?? get();
        },
        set(_, value) {
          const url = urlIn(this, "href");
          if (url) this.href = Object.assign(url, { [part]: value }).href;
        },
      });
    }
    patchMethod(owner, "toString", function () {
      return this.href;
    });
  }
  patchConstructor("Audio", (...values) => values.map((url) => url && addresses.ofResource(`${url}`)));
}

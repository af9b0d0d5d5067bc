// The DOM's own methods, taken before the runtime patches them.

const { getAttribute, setAttribute } = Element.prototype;

export const rawAttribute = (element, name) => getAttribute.call(element, name);
export const setRawAttribute = (element, name, value) => setAttribute.call(element, name, value);

/** Runs one of the generated scripts, and gives what it left on its element. `file:` allows no other load. */
export function loadGenerated(address) {
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.onload = () => resolve(script.contents);
    script.onerror = () => reject(new TypeError(`${address} is missing from this copy`));
    setRawAttribute(script, "src", address);
    document.documentElement.append(script);
    script.remove();
  });
}

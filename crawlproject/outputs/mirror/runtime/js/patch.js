// Ways to replace a browser's own functions, and the originals that the runtime still needs.

/** Replaces a method by `replacement(original, ...arguments)`. The proxy keeps its name and statics. */
export function patchMethod(owner, name, replacement) {
  if (typeof owner?.[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply: (original, that, values) => replacement.call(that, original.bind(that), ...values),
  });
}

/** Replaces a getter by `get(original)` and a setter by `set(original, value)`. */
export function patchProperty(owner, name, { get, set }) {
  const native = owner && Object.getOwnPropertyDescriptor(owner, name);
  if (!native?.configurable) return;
  const patched = { ...native };
  if (get) {
    patched.get = function () {
      return get.call(this, native.get.bind(this));
    };
  }
  if (set && native.set) {
    patched.set = function (value) {
      set.call(this, native.set.bind(this), value);
    };
  }
  Object.defineProperty(owner, name, patched);
}

/** Has `change` turn the arguments of a global constructor into others. */
export function patchConstructor(name, change) {
  if (!self[name]) return;
  self[name] = new Proxy(self[name], {
    construct: (original, values, target) => Reflect.construct(original, change(...values), target),
  });
}

// Pages replace these with polyfills.
const NativeUrl = URL;
export const { createObjectURL, revokeObjectURL } = URL;

export const URL_PARTS = ["origin", "protocol", "host", "hostname", "port", "pathname", "search", "hash"];

/** A URL object, or null for text that is no URL. */
export function parseUrl(text, base) {
  try {
    return new NativeUrl(text, base);
  } catch {
    return null;
  }
}

export const isWeb = (url) => url?.protocol === "http:" || url?.protocol === "https:";
export const withoutHash = (href) => href.split("#")[0];

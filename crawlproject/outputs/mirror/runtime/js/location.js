// `__copy`, which edited scripts call wherever they may touch `location` (parse/script_edits.py).
import { URL_PARTS } from "./patch.js";

/** An object like `location` that shows `current()`. `moves` has its methods; a worker's has none. */
export function standInLocation(current, moves = {}) {
  const standIn = { ...moves, toString: () => current().href };
  for (const part of ["href", ...URL_PARTS]) {
    Object.defineProperty(standIn, part, {
      enumerable: true,
      get: () => current()[part],
      set(value) {
        if (part === "hash") location.hash = value;
        else moves.assign?.(part === "href" ? value : Object.assign(current(), { [part]: value }).href);
      },
    });
  }
  return standIn;
}

export function installCopyFunction(standIn, meta) {
  // The target is a dummy, because a proxy may not hide its target's fixed `location`.
  const withStandIn = (owner) =>
    new Proxy(
      {},
      {
        get: (_, name) => (name === "location" ? standIn : owner[name]),
        set: (_, name, value) =>
          name === "location" ? Reflect.set(standIn, "href", value) : Reflect.set(owner, name, value),
      },
    );
  const realLocation = location;
  const standIns = new Map([
    [realLocation, standIn],
    [self, withStandIn(self)],
  ]);
  if (self.document) standIns.set(document, withStandIn(document));

  function copy(value, assign) {
    if (!assign || value === realLocation) return standIns.get(value) ?? value;
    // A variable that merely has the name.
    return Object.defineProperty({}, "href", { get: () => value, set: assign });
  }
  self.__copy = Object.assign(copy, { module: meta });
  Object.defineProperty(self, "origin", { value: standIn.origin, writable: true, configurable: true });
}

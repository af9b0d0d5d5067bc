// Runs JavaScript modules, which browsers refuse on `file:`. parse/module_marks.py describes the marks.
//
// A module becomes a generator inside `with (its imports)`. Its first step gives getters for its exports and
// its second runs it, so bindings are live and import cycles work as they do natively.
import { isWeb, parseUrl, withoutHash } from "./patch.js";

const MARKED = /\/\*__copy(\{.*?\})\*\/.*?\/\*__copy\*\//gs;
// A name that is looked up through `with` is slow, so the busiest globals are bound inside it.
const BUSY_GLOBALS = "Array JSON Map Math Number Object Promise Set String Symbol Uint8Array undefined".split(
  " ",
);
const evaluateGlobally = eval;

const textOf = (file) => (typeof file.body === "string" ? file.body : new TextDecoder().decode(file.body));
const newModule = () => ({
  namespace: Object.create(null, { [Symbol.toStringTag]: { value: "Module" } }),
  needs: [],
});

function expose(object, name, get) {
  if (!(name in object)) Object.defineProperty(object, name, { get, enumerable: true });
}

export class Modules {
  #read;
  #resolve;
  #loading = new Map();

  /** `resolve(specifier, base)` gives a URL, and `read(url)` a saved file. */
  constructor(read, resolve) {
    this.#read = read;
    this.#resolve = resolve;
  }

  /** What stands in for `import.meta` and `import()` in the script at `url`. */
  meta(url) {
    return {
      url,
      resolve: (specifier) => this.#resolve(`${specifier}`, url).href,
      import: async (specifier) => this.run(await this.load(this.#resolve(`${specifier}`, url))),
    };
  }

  /** A module with all that it imports, ready to run. `source` is given for one that has no file. */
  async load(url, source) {
    const top = await (source === undefined ? this.#fetch(url) : this.#compile(url.href, source));
    const graph = new Set([top]);
    for (const module of graph) {
      for (const need of module.needs) graph.add((need.module = await need.loading));
    }
    for (const module of graph) this.#link(module);
    return top;
  }

  /** Gives the module's namespace. Up to a top-level `await`, all runs at once. */
  async run(module) {
    this.#start(module);
    await module.pending;
    return module.namespace;
  }

  /** In a cycle, a module does not wait for those that import it: they have no `pending` yet. */
  #start(module) {
    if (module.hasStarted || !module.steps) return;
    module.hasStarted = true;
    for (const need of module.needs) this.#start(need.module);
    const awaited = module.needs.map((need) => need.module).filter((it) => it.pending && !it.hasEnded);
    const step = () => module.steps.next();
    module.pending = awaited.length ? Promise.all(awaited.map((it) => it.pending)).then(step) : step();
  }

  #fetch(url) {
    const key = withoutHash(url.href);
    if (!this.#loading.has(key)) {
      const loading = isWeb(url)
        ? this.#read(url).then((file) => this.#fromFile(file))
        : import(key).then((namespace) => ({ namespace, needs: [] }));
      // Whoever imports it reports the failure.
      loading.catch(() => {});
      this.#loading.set(key, loading);
    }
    return this.#loading.get(key);
  }

  #fromFile(file) {
    if (!/^[^;]*(json|css)/i.test(file.type)) return this.#compile(file.url, textOf(file));
    const module = newModule();
    const isJson = /json/i.test(file.type);
    module.namespace.default = isJson ? JSON.parse(textOf(file)) : new CSSStyleSheet();
    if (!isJson) module.namespace.default.replaceSync(textOf(file));
    return module;
  }

  async #compile(url, source) {
    const module = { ...newModule(), scope: Object.create(null) };
    const own = [];
    const body = source.replace(/^\ufeff?#!/, "//").replace(MARKED, (_, json) => {
      const mark = JSON.parse(json);
      if (mark.from === undefined) own.push(...mark.exports);
      else module.needs.push({ ...mark, loading: this.#fetch(this.#resolve(mark.from, url)) });
      return `;${mark.text ?? ""}`;
    });
    const imported = module.needs.flatMap((need) => need.imports ?? []).map(([local]) => local);
    const bound = BUSY_GLOBALS.filter((name) => !imported.includes(name));
    const getters = own.map(([, local]) => `()=>${local}`);
    const generator = `((${bound})=>async function*(__end){"use strict";yield[${getters}];${body}\n;__end()})(${bound})`;
    const code = `(function(){${imported.length ? "with(this)" : ""}return${generator}})\n//# sourceURL=${url}`;
    module.steps = evaluateGlobally(code).call(module.scope)(() => (module.hasEnded = true));
    const { value } = await module.steps.next();
    own.forEach(([name], index) => expose(module.namespace, name, value[index]));
    return module;
  }

  #link(module) {
    if (module.isLinked) return;
    module.isLinked = true;
    for (const {
      module: { namespace },
      imports = [],
      exports = [],
    } of module.needs) {
      const getter = (name) => () => (name === null ? namespace : namespace[name]);
      for (const [local, name] of imports) expose(module.scope, local, getter(name));
      for (const [exported, name] of exports) expose(module.namespace, exported, getter(name));
    }
    for (const { module: other } of module.needs.filter((need) => need.all)) {
      this.#link(other);
      for (const name of Object.keys(other.namespace)) {
        if (name !== "default") expose(module.namespace, name, () => other.namespace[name]);
      }
    }
  }
}

/** The URL that a specifier names without an import map, or null for a bare one. */
export const specifiedUrl = (specifier, base) =>
  parseUrl(specifier, /^\.{0,2}\//.test(specifier) ? base : undefined);

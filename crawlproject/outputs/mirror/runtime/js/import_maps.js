// HTML Standard, "resolve a module specifier".
import { specifiedUrl } from "./modules.js";
import { baseUrl } from "./page.js";
import { parseUrl } from "./patch.js";

const readMaps = new WeakSet();
const importRules = [];

function readNewImportMaps() {
  for (const script of document.querySelectorAll("script[type=importmap]")) {
    if (readMaps.has(script)) continue;
    readMaps.add(script);
    const { imports = {}, scopes = {} } = JSON.parse(script.text);
    const scoped = Object.entries(scopes).map(([scope, map]) => [parseUrl(scope, baseUrl()).href, map]);
    for (const [scope, map] of [["", imports], ...scoped]) {
      for (const [key, target] of Object.entries(map)) {
        importRules.push({
          scope,
          key: specifiedUrl(key, baseUrl())?.href ?? key,
          target: parseUrl(target, baseUrl()),
        });
      }
    }
    importRules.sort(
      (one, other) => other.scope.length - one.scope.length || other.key.length - one.key.length,
    );
  }
}

const covers = (prefix, text) => prefix === text || (prefix.endsWith("/") && text.startsWith(prefix));

export function resolveSpecifier(specifier, base) {
  readNewImportMaps();
  const url = specifiedUrl(specifier, base);
  const name = url?.href ?? specifier;
  const rule = importRules.find(({ scope, key }) => (!scope || covers(scope, base)) && covers(key, name));
  const resolved = rule ? rule.target && parseUrl(rule.target.href + name.slice(rule.key.length)) : url;
  if (!resolved) throw new TypeError(`Failed to resolve module specifier "${specifier}"`);
  return resolved;
}

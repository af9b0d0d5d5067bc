// Which file a URL was saved as. table.py writes the table and describes it.
/* global COPY */
import { loadGenerated } from "./dom.js";
import { generatedFolder } from "./page.js";

const [IS_PAGE, HAS_TWIN, TAKES_QUERY, HAS_RUNTIME] = [1, 2, 4, 8];
const droppedParameter = new RegExp(COPY.droppedParameter, "i");
const loadedShards = new Map();
const comingShards = new Map();
let firstEntries;

function pathKey(url) {
  const site = url.host.replace(/^www\./, "");
  return (site === COPY.site ? "" : site) + url.pathname;
}

function withNormalEscapes(key) {
  return key.replace(/%[\da-f]{2}/gi, (escape) => {
    const character = String.fromCharCode(parseInt(escape.slice(1), 16));
    return /[\w.~-]/.test(character) ? character : escape.toUpperCase();
  });
}

/** The keys that may stand for a URL, best first. The crawl may have met another spelling of it. */
function keysOf(url) {
  const path = pathKey(url);
  const stem = path.replace(/\/index\.html$|\/$|\.html$/, "");
  const paths = [path, `${stem}/`, stem, `${stem}.html`, `${stem}/index.html`];
  const kept = url.search
    .slice(1)
    .split("&")
    .filter((pair) => pair && !droppedParameter.test(pair));
  const steady = kept.length ? `?${kept.join("&")}` : "";
  const queries = [...new Set([url.search, steady, ""])];
  return queries.flatMap((query) =>
    [...new Set(paths)].map((it) => ({
      key: withNormalEscapes(it + query),
      isExact: query === url.search,
      ignoresQuery: query === "" && steady !== "",
    })),
  );
}

/** Adler-32, as in table.py. */
function shardOf(key) {
  let [low, high] = [1, 0];
  for (let index = 0; index < key.length; index++) {
    low = (low + key.charCodeAt(index)) % 65521;
    high = (high + low) % 65521;
  }
  return (high * 65536 + low) % COPY.shards;
}

const plainFile = (key) => key.slice(1) + (key.endsWith("/") ? "index.html" : "");

function search(url) {
  firstEntries ??= new Map(Object.entries(JSON.parse(COPY.entries)));
  for (const { key, isExact, ignoresQuery } of keysOf(url)) {
    let value = firstEntries.get(key);
    if (value === undefined && COPY.shards) {
      const shard = loadedShards.get(shardOf(key));
      if (!shard) return { missingShard: shardOf(key) };
      value = shard.get(key);
    }
    const flags = parseInt(value?.[0], 16);
    if (value === undefined || (ignoresQuery && !(flags & TAKES_QUERY))) continue;
    const [file, ...fragment] = value.slice(1).split("#");
    const entry = {
      file: file || plainFile(key),
      hash: fragment.length ? `#${fragment.join("#")}` : "",
      isPage: Boolean(flags & IS_PAGE),
      hasTwin: Boolean(flags & HAS_TWIN),
      hasRuntime: Boolean(flags & HAS_RUNTIME),
      isExact,
      ignoresQuery,
    };
    return { entry };
  }
  return { entry: null };
}

/** A URL's entry, null if it was not saved, or undefined while that part of a large table is not loaded. */
export const knownEntry = (url) => search(url).entry;

/** A URL's entry, or null if it was not saved. */
export async function findEntry(url) {
  for (;;) {
    const { entry, missingShard } = search(url);
    if (entry !== undefined) return entry;
    if (!comingShards.has(missingShard)) {
      comingShards.set(missingShard, loadGenerated(`${generatedFolder}table/${missingShard}.js`));
    }
    const entries = await comingShards.get(missingShard);
    if (!loadedShards.has(missingShard)) loadedShards.set(missingShard, new Map(Object.entries(entries)));
  }
}

/** The entry that a URL most likely has. */
export function likelyEntry(url) {
  const key = pathKey(url);
  const file = plainFile(key.startsWith("/") ? key : `/_hosts/${url.host.replace(":", "_")}${url.pathname}`);
  try {
    return { file: decodeURIComponent(file), hash: "" };
  } catch {
    return { file, hash: "" };
  }
}

export const quotedFile = (entry) => encodeURI(entry.file);
